//! The `hakoc` command.

mod cli;
mod editor;

fn main() -> std::process::ExitCode {
    cli::main()
}
