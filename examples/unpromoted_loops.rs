//! Lists the loop tests that promotion had to leave alone: `cargo run --example unpromoted_loops -- FILE…`.

use std::path::PathBuf;

use hakoc::ir::loops::PromotionReport;
use hakoc::{Compiler, Diagnostics, Input, Observer, Stages};

#[derive(Default)]
struct Unpromoted(Vec<String>);

impl Observer for Unpromoted {
    fn function(&mut self, stages: &Stages) {
        for condition in stages.loop_reports().into_iter().flat_map(|report| report.conditions) {
            for promotion in condition.promotions {
                if let PromotionReport::CannotPromote { vars, message, .. } = promotion {
                    self.0.push(format!("{}: {}: {message}", condition.location, vars.join(", ")));
                }
            }
        }
    }
}

fn unpromoted(inputs: &[Input]) -> Result<Vec<String>, Diagnostics> {
    let mut found = Unpromoted::default();
    Compiler::new().check(inputs, Some(&mut found))?;
    Ok(found.0)
}

fn main() {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match unpromoted(&paths.iter().map(|path| Input::File(path)).collect::<Vec<_>>()) {
        Ok(lines) => lines.iter().for_each(|line| println!("{line}")),
        Err(diagnostics) => {
            eprint!("{diagnostics}");
            std::process::exit(1);
        }
    }
}

#[test]
fn lists_a_test_on_a_plain_local() {
    let text = "loop {\n  local done = true\n  if done { break }\n}";
    let lines = unpromoted(&[Input::Text { name: "a.hako", text }]).unwrap();
    assert_eq!(lines, ["a.hako:3:6: done: the test is not a plain comparison of a body-local"]);
}
