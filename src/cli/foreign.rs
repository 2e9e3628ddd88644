//! What to do about the flags of `hakorune` that hakoc lacks.

use clap::error::{ContextKind, ErrorKind};

const NATIVE: &str = "`--emit-exe OUT` writes a stand-alone executable, and `--emit-mir-json OUT` the input of \
                      Hakorune's LLVM back ends";

/// Flags, or with a `*` the starts of flags, and the nearest that hakoc has. The first match counts.
const ADVICE: &[(&[&str], &str)] = &[
    (&["compile-native", "aot", "build*", "app", "out", "output", "target", "emit-exe-*"], NATIVE),
    (&["compile-wasm", "emit-wat"], "there is no WASM back end; `--emit-mir-json OUT` writes the program as MIR JSON"),
    (&["emit-mir-json-minimal", "hako-emit-mir-json"], "use `--emit-mir-json OUT`"),
    (&["program-json-to-mir"], "use `--json-file IN --emit-mir-json OUT`"),
    (
        &["emit-program-json*"],
        "Program JSON is only read, with `--json-file IN`; `--emit-mir-json OUT` writes MIR JSON",
    ),
    (&["emit-ast-json", "dump-expanded-ast-json"], "`--emit ast` prints the syntax tree as text"),
    (&["emit-cfg"], "use `--emit dot`"),
    (&["mir-verbose*"], "use `--emit mir`"),
    (&["no-optimize"], "`--no-promote` turns the promotion of loop tests off"),
    (&["debug-fuel"], "the parser needs no fuel; `--max-steps N` limits a run"),
    (&["gc"], "cycles are always collected; `--max-memory SIZE` limits the heap"),
    (&["profile"], "there are no build profiles; `--cpu-profile OUT` and `--heap-profile OUT` profile a run"),
    (&["vm-stats*", "benchmark", "iterations"], "`--cpu-profile OUT` and `--gate BASELINE` measure a run"),
    (&["verbose"], "`--time-passes` times the compiler's stages"),
    (&["test-entry", "test-return"], "`--run-tests` runs only the tests, and exits with 1 if one fails"),
    (&["stage3", "using"], "leave it out, as that syntax is always on"),
    (
        &["hako-run", "ny-compiler-args"],
        "run the self-hosted compiler as a program, and its output with `--json-file IN`",
    ),
    (&["repl"], "`hakoc -` runs a program from standard input"),
    (&["macro-*", "expand"], "there are no macros; `--emit ast` prints the syntax tree"),
    (&["load-ny-plugins"], "there are no plugins; import a module with `using`"),
    (&["jit-*"], "use `--jit auto`, `off` or `always`; `--emit optimized` shows what was compiled"),
    (&["allocator-*", "run-task"], "leave it out; `hakoc FILE` runs a program"),
];

/// Checks the value of `--backend`.
pub fn backend(name: &str) -> Result<(), String> {
    match name {
        "vm" | "mir" => Ok(()),
        "llvm" => Err(format!("hakoc has no `llvm` back end; {NATIVE}")),
        _ => Err(format!("hakoc has no `{name}` back end; use `vm`")),
    }
}

/// Gives advice in place of an error about an unknown flag, if `hakorune` has that flag.
pub fn advise(error: clap::Error, mut command: clap::Command) -> clap::Error {
    let word = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let Some(flag) = word.strip_prefix("--").filter(|_| error.kind() == ErrorKind::UnknownArgument) else {
        return error;
    };
    let is_match = |known: &&str| known.strip_suffix('*').map_or(flag == *known, |start| flag.starts_with(start));
    match ADVICE.iter().find(|(flags, _)| flags.iter().any(is_match)) {
        Some((_, advice)) => command.error(error.kind(), format!("hakoc has no `{word}`; {advice}")),
        None => error,
    }
}
