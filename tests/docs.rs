//! The examples in the manual are true. Those in Rust are doctests.

mod support;

use std::fs;

#[cfg(feature = "cli")]
#[test]
fn commands_print_what_the_manual_shows() {
    trycmd::TestCases::new().case("README.md").case("docs/*.md");
}

#[test]
fn programs_print_what_the_manual_shows() {
    let mut examples = 0;
    for page in fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&page).unwrap();
        for example in text.split("```hako\n").skip(1) {
            let (program, rest) = example.split_once("```\n\n```text\n").expect("a program is followed by its output");
            let output = rest.split("```").next().unwrap();
            assert_eq!(support::behaviour(&page.to_string_lossy(), program), (output.to_owned(), Ok(0)));
            examples += 1;
        }
    }
    assert!(examples > 0);
}

#[test]
fn the_manual_lists_every_error_code() {
    let page = include_str!("../docs/command-line.md");
    assert!(hakoc::Code::ALL.iter().all(|code| page.contains(&format!("| {} |", code.as_str()))));
}
