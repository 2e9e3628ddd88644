//! The claims that the property tests and the fuzz targets both check.

#![allow(dead_code, reason = "each test binary and fuzz target uses a part")]

use hakoc::{Compiler, Input, Jit, Limits, MemorySources, Observer, Options, Program, Route, RuntimeError, Stages, Vm};
use hakoc_perf::corpus::{self, Namesakes};

/// What a run printed, and its exit code or the message of its error.
pub type Behaviour = (String, Result<u8, String>);

/// The same with the whole error.
pub type Outcome = (String, Result<u8, RuntimeError>);

/// Both routes, with promotion on and off.
pub fn every_way() -> impl Iterator<Item = Options> {
    let ways = [Route::Normalized, Route::Structured].into_iter().flat_map(|route| [(route, true), (route, false)]);
    ways.map(|(route, promote)| Options { route, promote, verify: true, ..Options::default() })
}

/// A compiler that reads `files`, which are paths with their text.
pub fn compiler(files: &[(&str, &str)]) -> Compiler {
    Compiler::new().sources(files.iter().copied().collect::<MemorySources>())
}

pub fn compile(source: &str) -> Program {
    Compiler::new().compile_str("test.hako", source).unwrap_or_else(|errors| panic!("{errors}"))
}

pub fn run(program: &Program, limits: Limits) -> Behaviour {
    run_in(program, |vm| vm.limits(limits).jit(Jit::Off)).0
}

/// Also gives the whole report of an error.
pub fn run_in(program: &Program, set_up: impl FnOnce(Vm) -> Vm) -> (Behaviour, Option<String>) {
    let (output, result) = outcome(program, set_up);
    let report = result.as_ref().err().map(|error| error.render(false));
    ((output, result.map_err(|error| error.message)), report)
}

/// In a debug build, a VM checks at its end that no count has leaked.
pub fn outcome(program: &Program, set_up: impl FnOnce(Vm) -> Vm) -> Outcome {
    let mut output = Vec::new();
    let result = set_up(Vm::new(program).output(&mut output)).run();
    (String::from_utf8(output).expect("output is text"), result)
}

/// Native code prints and reports what the interpreter does, also while its guards fail at random.
pub fn tiers_agree(name: &str, program: &Program, limits: Limits, seed: u64) -> Behaviour {
    let name = format!("{name} with {limits:?}");
    let (output, result) = tiers_agree_in(&name, program, &[seed], |vm| vm.limits(limits));
    (output, result.map_err(|error| error.message))
}

/// The same in VMs that are set up so, with guards that fail by each of the seeds.
pub fn tiers_agree_in(name: &str, program: &Program, seeds: &[u64], set_up: impl Fn(Vm) -> Vm) -> Outcome {
    let expected = outcome(program, |vm| set_up(vm).jit(Jit::Off));
    assert_eq!(outcome(program, |vm| set_up(vm).jit(Jit::Always)), expected, "{name}");
    for &seed in seeds {
        let shaken = outcome(program, |vm| set_up(vm).jit(Jit::Always).fail_guards(seed));
        assert_eq!(shaken, expected, "{name}, and guards that fail by seed {seed}");
    }
    expected
}

/// The tiers agree on a program whose types change. Some seeds also stop it by a limit, or take the reference route.
pub fn drifting_program_behaves_alike(seed: u64) -> Behaviour {
    let (name, text) = (format!("drifting-{seed}.hako"), corpus::drifting(seed));
    let route = if seed % 8 == 7 { Route::Structured } else { Route::Normalized };
    let compiled = Compiler::new().options(Options { route, ..Options::default() }).compile_str(&name, &text);
    let steps = (seed % 4 == 2).then_some(500 + seed / 4 % 20_000 * 7919 % 20_000);
    let program = compiled.unwrap_or_else(|errors| panic!("{errors}"));
    tiers_agree(&name, &program, Limits { steps, ..Limits::default() }, seed)
}

/// Runs a valid program every way and through MIR JSON, and gives the behaviour that all must agree on.
pub fn behaviour(name: &str, text: &str) -> Behaviour {
    behaviour_among(&[], name, text)
}

/// The same, for a program that imports from `files`.
pub fn behaviour_among(files: &[(&str, &str)], name: &str, text: &str) -> Behaviour {
    let compile = |options| {
        let compiled = compiler(files).options(options).compile_str(name, text);
        compiled.unwrap_or_else(|errors| panic!("{name} with {options:?}:\n{errors}"))
    };
    let program = compile(Options::default());
    let expected = run(&program, Limits::default());
    for options in every_way() {
        assert_eq!(run(&compile(options), Limits::default()), expected, "{name} with {options:?}");
    }
    assert_eq!(run_in(&program, |vm| vm.jit(Jit::Always)).0, expected, "{name} in native code");
    let loaded = through_mir_json(name, &program);
    assert_eq!(run(&loaded, Limits::default()), expected, "{name} through MIR JSON");
    expected
}

pub fn through_mir_json(name: &str, program: &Program) -> Program {
    let mut json = Vec::new();
    program.write_mir_json(&mut json).expect("a vector takes any bytes");
    let loaded = Program::from_mir_json(name, str::from_utf8(&json).expect("JSON is text"));
    loaded.unwrap_or_else(|errors| panic!("{name} through MIR JSON:\n{errors}"))
}

/// A generated program of many namesakes prints, every way, what its generator has worked out.
pub fn names_mean_what_is_expected(seed: u64) {
    let Namesakes { entry, modules, output } = Namesakes::generate(seed);
    let files: Vec<_> = modules.iter().map(|file| (file.path.as_str(), file.text.as_str())).collect();
    let (printed, result) = behaviour_among(&files, &format!("namesakes-{seed}.hako"), &entry.text);
    let listing = || modules.iter().chain([&entry]).map(|file| format!("// {}\n{}", file.path, file.text));
    for (printed, expected) in printed.lines().zip(output.lines()) {
        assert_eq!(printed, expected, "seed {seed}:\n{}", listing().collect::<String>());
    }
    assert_eq!((result, printed), (Ok(0), output), "seed {seed}");
}

/// Runs a program that may not end.
pub fn run_briefly(program: &Program) {
    let limits = Limits { steps: Some(5_000), memory: Some(4 << 20), call_depth: 200 };
    if let Err(error) = Vm::new(program).limits(limits).jit(Jit::Always).run() {
        assert!(!error.render(false).is_empty());
    }
}

/// Prints every stage.
struct PrintAll;

impl Observer for PrintAll {
    fn function(&mut self, stages: &Stages) {
        let texts = [
            stages.bindings_text().to_string(),
            stages.structured_text().to_string(),
            stages.normalized_text().to_string(),
        ];
        assert!(texts.iter().all(|text| text.starts_with("fn ")));
        assert!(stages.ast_text().to_string().contains("fn("));
        assert!(stages.loop_reports().iter().all(|report| report.render(false).starts_with("note: loop")));
    }
}

/// Any bytes as `main.hako` beside any manifest either compile and run, or get errors that can be shown.
/// Says which it was.
pub fn compiles_or_is_refused(source: &[u8], manifest: Option<&[u8]>) -> bool {
    let mut sources = MemorySources::default();
    sources.insert("main.hako", source);
    sources.insert("lib/util.hako", "static box Util { one() { return 1 } }");
    if let Some(manifest) = manifest {
        sources.insert("hako.toml", manifest);
        sources.insert("lib/hako_module.toml", manifest);
    }
    let mut compiler = Compiler::new().options(Options { verify: true, ..Options::default() }).sources(sources);
    runs_or_is_refused(&mut compiler, Input::File("main.hako".as_ref()))
}

/// The same for any text as Program JSON, by both routes.
pub fn program_json_compiles_or_is_refused(text: &str) -> bool {
    let input = Input::ProgramJson { name: "input.json", text };
    every_way().all(|options| runs_or_is_refused(&mut compiler(&[]).options(options), input))
}

fn runs_or_is_refused(compiler: &mut Compiler, input: Input) -> bool {
    match compiler.compile(input, Some(&mut PrintAll)) {
        Ok(program) => {
            run_briefly(&program);
            true
        }
        Err(errors) => {
            assert!(errors.iter().all(|error| error.code != hakoc::Code::InvalidIr), "{errors}");
            assert!(errors.to_string().starts_with("error[E"));
            false
        }
    }
}

/// A program whose imports try each part of a manifest.
pub const IMPORTER: &[u8] = b"using util\nusing lib.util as U\nusing \"lib/util.hako\" as V\nprint(V.one())";

/// Any text as MIR JSON either loads and runs, or gets an error. Says which it was.
pub fn loads_or_is_refused(text: &str) -> bool {
    let loaded = Program::from_mir_json("input.json", text);
    match &loaded {
        Ok(program) => run_briefly(program),
        Err(errors) => assert!(errors.to_string().starts_with("error[E0501]")),
    }
    loaded.is_ok()
}
