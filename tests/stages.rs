//! Snapshots of every stage, as the command line prints them, for each `tests/stages/NAME.hako`.

#![cfg(feature = "cli")]

use std::process::Command;

#[test]
fn stages() {
    insta::glob!("stages/*.hako", |path| {
        let stages =
            ["ast", "bindings", "structured", "normalized", "mir"].map(|stage| (stage, format!("--emit={stage}")));
        let mut requests = Vec::from(stages);
        // One sample is enough for these, which only restate MIR.
        if path.ends_with("digit_pos.hako") {
            requests.extend(["bytecode", "dot"].map(|stage| (stage, format!("--emit={stage}"))));
        }
        requests.push(("explain", "--explain".to_owned()));
        for (name, flag) in requests {
            let mut command = Command::new(env!("CARGO_BIN_EXE_hakoc"));
            let output =
                command.current_dir(path.parent().unwrap()).arg(flag).arg(path.file_name().unwrap()).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            insta::assert_snapshot!(name, String::from_utf8(output.stdout).unwrap());
        }
    });
}
