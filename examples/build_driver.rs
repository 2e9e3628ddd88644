//! Compiles a tree of modules, as a build system would: `cargo run --example build_driver -- [ENTRY.hako]`.

use hakoc::{Compiler, MemorySources, Vm};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut compiler, entry) = match std::env::args().nth(1) {
        Some(entry) => (Compiler::new(), entry),
        None => (Compiler::new().sources(sample_tree()), "app/main.hako".to_owned()),
    };
    let program = match compiler.compile_file(&entry) {
        Ok(program) => program,
        Err(diagnostics) => {
            eprint!("{diagnostics}");
            std::process::exit(1);
        }
    };
    for path in compiler.dependencies() {
        println!("read {}", path.display());
    }
    for function in program.functions() {
        println!("built {} with {} block(s)", function.name(), function.graph().blocks().len());
    }
    let code = Vm::new(&program).output(std::io::stdout()).run()?;
    println!("exit code {code}");
    Ok(())
}

fn sample_tree() -> MemorySources {
    MemorySources::from_iter([
        ("hako.toml", "[module_roots]\ntext = \"lib/text\""),
        ("app/main.hako", "using text.banner as Banner\nprint(Banner.around(\"hakoc\"))"),
        ("lib/text/banner.hako", "static box Banner { around(s) { return \"== \" + s + \" ==\" } }"),
    ])
}

#[test]
fn the_sample_tree_builds() {
    let program = Compiler::new().sources(sample_tree()).compile_file("app/main.hako").unwrap();
    assert_eq!(Vm::new(&program).call("Banner.around", &["x".into()]), Ok("== x ==".into()));
}
