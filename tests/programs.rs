//! Each `tests/programs/*/NAME.hako` prints `NAME.out` and exits with 0, however it is compiled.

mod support;

use std::fs;

#[test]
fn programs_print_their_output() {
    insta::glob!("programs/*/*.hako", |path| {
        let expected = fs::read_to_string(path.with_extension("out")).unwrap();
        let behaviour = support::behaviour(&path.to_string_lossy(), &fs::read_to_string(path).unwrap());
        assert_eq!(behaviour, (expected, Ok(0)), "{}", path.display());
    });
}

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    insta::glob!("programs/language/*.hako", |path| {
        let clean = fs::read_to_string(path).unwrap();
        let saved = format!("\u{feff}{}", clean.replace("\n  ", "\n\t").trim_end().replace('\n', "\r\n"));
        let program = hakoc::Compiler::new().compile_str("saved.hako", &saved).unwrap();
        assert_eq!(
            support::run(&program, Default::default()).0,
            fs::read_to_string(path.with_extension("out")).unwrap()
        );
    });
}
