//! Runs a script that the host does not trust: no files, no environment, and limits on what it may use up.

use hakoc::{Compiler, Limits, RuntimeErrorKind, Value, Vm};

const SCRIPT: &str = r#"
static box Rules {
  price(item, count) { return hostbridge.unitPrice(item) * count }
  spin() { loop {} }
  hoard() { local s = "x"  loop { s = s + s } }
  snoop() { return env.get("HOME") }
}"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let program = Compiler::new().compile_str("rules.hako", SCRIPT)?;
    let limits = Limits { steps: Some(100_000), memory: Some(1 << 20), call_depth: 100 };
    let mut vm = Vm::new(&program).limits(limits).bind("hostbridge.unitPrice", |args| match args {
        [Value::String(item)] if item == "tea" => Ok(350.into()),
        _ => Err("no such item".to_owned()),
    });

    println!("three teas cost {:?}", vm.call("Rules.price", &["tea".into(), 3.into()])?);
    let refusals = [
        ("Rules.spin", RuntimeErrorKind::StepLimit),
        ("Rules.hoard", RuntimeErrorKind::MemoryLimit),
        ("Rules.snoop", RuntimeErrorKind::Denied),
    ];
    for (method, kind) in refusals {
        let error = vm.call(method, &[]).expect_err("the sandbox stops it");
        assert_eq!(error.kind, kind);
        println!("{method}: {}", error.message);
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
