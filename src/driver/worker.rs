//! One thread's share of a compilation: takes each function of a chunk through every stage, in reused buffers,
//! so that only MIR accumulates.

use std::ops::Range;

use bumpalo::Bump;

use super::observer::{Declared, Stage, Stages, Watch};
use super::options::{Options, Route};
use crate::base::huge_pages::Guess;
use crate::base::limits::MAX_ERRORS_PER_FILE;
use crate::base::{Code, FileId, Interner, List, Pos, Problem, Source};
use crate::formats::program_json;
use crate::joinir::loops::{self, LoopAnalysis};
use crate::joinir::normalized::{Continuations, Normalized, normalize};
use crate::joinir::structured::{self, BuildBuffers, Requirement, Requirements, Structured};
use crate::joinir::{GraphPools, Terminator, verify_graph};
use crate::mir::{self, Lowered, Shard};
use crate::resolve::{Bindings, Resolver};
use crate::syntax::{Chunk, Declaration, Outcome, ParseBuffers, ParsedFunction, Parser, ast};

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub options: Options,
    /// Whether the result is wanted for its warnings, and not to be run.
    pub is_check: bool,
}

/// A chunk of a file.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub file: FileId,
    pub is_input: bool,
    pub chunk: Chunk,
}

/// What came of a [`Task`]. Its ranges are in the lists of its worker, and its MIR is in that worker's shard.
pub(super) struct Part {
    pub task: Task,
    pub worker: usize,
    pub declarations: Range<usize>,
    pub functions: Range<usize>,
    pub problems: Vec<Problem>,
    pub unreachable: Vec<Pos>,
    pub outcome: Outcome,
    pub makes_weak: bool,
}

/// Aligned so that two workers share no cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Worker {
    pub declarations: Vec<Declaration>,
    pub pipeline: Pipeline,
    pub finished: Vec<Part>,
    parse_buffers: ParseBuffers,
}

/// The stages after the parser.
#[derive(Default)]
pub(super) struct Pipeline {
    pub functions: Vec<Lowered>,
    pub requirements: Requirements,
    makes_weak: bool,
    unreachable: Vec<Pos>,
    scratch: Bump,
    resolver: Resolver,
    bindings: Bindings,
    build_buffers: BuildBuffers,
    structured: Structured,
    loops: LoopAnalysis,
    continuations: Continuations,
    reference: GraphPools<Terminator>,
}

/// What stays the same through a task.
pub(super) struct Job<'a, 'w, 'o> {
    pub task: Task,
    pub source: &'a Source,
    pub settings: Settings,
    pub watch: &'a mut Watch<'w, 'o>,
}

impl Worker {
    pub fn clear(&mut self) {
        self.parse_buffers.forget_symbols();
        self.declarations.clear();
        self.pipeline.functions.clear();
        self.pipeline.requirements.clear();
    }

    /// Makes room for what this much source is likely to give.
    pub fn reserve_for_source(&mut self, shard: &mut Shard, bytes: usize, guess: Guess) {
        // A huge file may well be one string.
        let bytes = bytes.min(64 << 20);
        shard.pools.reserve_for_source(bytes, guess);
        // A vocabulary grows about as the root of its text, and a sparse table misses the cache.
        shard.symbols.reserve(4 * bytes.isqrt());
        self.declarations.reserve(guess.room::<Declaration>(bytes / 96));
        self.pipeline.functions.reserve(guess.room::<Lowered>(bytes / 256));
        self.pipeline.requirements.list.reserve(guess.room::<Requirement>(bytes / 128));
    }

    /// Frees the parser's buffers, which the lexer's cache makes the largest that hold no result.
    pub fn free_parse_buffers(&mut self) {
        self.parse_buffers = ParseBuffers::default();
    }

    /// Compiles a chunk into a shard. `worker` is the index of both.
    pub fn compile(&mut self, job: Job, worker: usize, shard: &mut Shard) -> Part {
        with_room_to_nest(|| self.compile_here(job, worker, shard))
    }

    fn compile_here(&mut self, mut job: Job, worker: usize, shard: &mut Shard) -> Part {
        let first_declaration = self.declarations.len();
        let first_function = self.pipeline.functions.len();
        let mut problems = Vec::new();
        let mut announced = first_declaration;
        let Shard { symbols, pools } = shard;
        let text = job.source.text();
        let chunk = job.task.chunk;
        let is_program_json = job.source.is_program_json;
        let mut lower = |parsed: ParsedFunction| {
            job.announce(parsed.declarations, &mut announced, parsed.symbols);
            job.watch.finished(Stage::Parse, parsed.ast.exprs.len() + parsed.ast.stmts.len());
            if parsed.problems.len() < MAX_ERRORS_PER_FILE {
                self.pipeline.lower(parsed, &mut job, pools);
            }
        };
        let outcome = if is_program_json {
            program_json::read(text, symbols, &mut self.declarations, &mut problems, &mut lower)
        } else {
            let mut parser =
                Parser::new(text, chunk, &mut self.parse_buffers, symbols, &mut self.declarations, &mut problems);
            while let Some(parsed) = parser.next_function() {
                lower(parsed);
            }
            parser.finish()
        };
        job.announce(&self.declarations, &mut announced, symbols);
        job.watch.finished(Stage::Parse, 0);
        Part {
            task: job.task,
            worker,
            declarations: first_declaration..self.declarations.len(),
            functions: first_function..self.pipeline.functions.len(),
            problems,
            unreachable: std::mem::take(&mut self.pipeline.unreachable),
            outcome,
            makes_weak: std::mem::take(&mut self.pipeline.makes_weak),
        }
    }
}

/// The nesting limit keeps optimised code within 1 MB of stack. Frames are far larger in a debug build.
pub(super) fn with_room_to_nest<T>(work: impl FnOnce() -> T) -> T {
    if cfg!(debug_assertions) { stacker::maybe_grow(7 << 20, 16 << 20, work) } else { work() }
}

impl Job<'_, '_, '_> {
    /// Shows the observer the declarations that it has not seen.
    fn announce(&mut self, declarations: &[Declaration], announced: &mut usize, symbols: &Interner) {
        let Some(observer) = &mut self.watch.0 else { return };
        for declaration in &declarations[std::mem::replace(announced, declarations.len())..] {
            observer.declaration(&Declared { source: self.source, is_input: self.task.is_input, symbols, declaration });
        }
    }
}

impl Pipeline {
    /// Lowers a function and then its lambdas.
    fn lower(&mut self, parsed: ParsedFunction, job: &mut Job, out: &mut GraphPools<Terminator>) {
        let ParsedFunction { ast, root, owner, declarations, symbols, problems } = parsed;
        let Settings { options, is_check } = job.settings;
        if is_check && !ast.unreachable.is_empty() {
            self.unreachable.extend(&ast.unreachable);
        }

        self.resolver.resolve(ast, symbols, &mut self.bindings, problems);
        job.watch.finished(Stage::Resolve, self.bindings.len());

        self.build_buffers.start(root, &self.bindings, &mut self.structured);
        while let Some(function) = self.build_buffers.next() {
            self.scratch.reset();
            let first_requirement = self.requirements.list.len();
            let scratch = &self.scratch;
            let bindings = &mut self.bindings;
            let requirements = &mut self.requirements;
            let inputs = structured::Inputs { ast, bindings, symbols, requirements, scratch };
            self.makes_weak |= structured::build(inputs, &mut self.build_buffers, &mut self.structured);
            job.watch.finished(Stage::Structured, self.structured.insts.len() + self.structured.nodes.len());

            let promote = options.promote;
            let describe = options.strict_loops || job.watch.inspects_functions();
            let context =
                loops::Context { function: &mut self.structured, bindings, symbols, scratch, promote, describe };
            loops::analyze(context, &mut self.loops);
            if options.strict_loops {
                self.loops.refuse_unpromoted(bindings, symbols, problems);
            }
            job.watch.finished(Stage::Loops, self.structured.loops.len());

            let start = out.mark();
            let is_normalized = self.lower_to_mir(job, out);
            let end = out.mark();
            let ast::Function { kind, pos, params, .. } = ast.functions[function];
            let declaration = declarations.len() - 1;
            self.functions.push(Lowered {
                declaration: declaration as u32,
                kind,
                arity: params.len() as u32 - 1,
                pos,
                start,
                end,
                requirements: List::new(first_requirement..self.requirements.list.len()),
            });
            let mir = out.slice(start, end);
            job.watch.finished(Stage::Mir, mir.insts.len() + mir.blocks.len());

            let normalized = is_normalized.then(|| self.continuations.with_code(out));
            let normalized = normalized.as_ref();
            if options.verify || cfg!(debug_assertions) {
                let verdict = normalized.map_or(Ok(()), Normalized::verify).and_then(|()| verify_graph(&mir));
                problems.extend(
                    verdict.err().map(|error| Problem::new(Code::InvalidIr, pos, format!("invalid IR: {error}"))),
                );
                job.watch.finished(Stage::Verify, 1);
            }
            if let Some(observer) = &mut job.watch.0
                && observer.inspects_functions()
            {
                let name = &kind.qualify(owner.map(|owner| &symbols[owner]), &symbols[declarations[declaration].name]);
                let Self { bindings, structured, loops, .. } = &*self;
                let source = job.source;
                let is_input = job.task.is_input;
                observer.function(&Stages {
                    source,
                    is_input,
                    symbols,
                    name,
                    ast,
                    function,
                    bindings,
                    structured,
                    loops,
                    normalized,
                });
            }
        }
    }

    /// Appends the MIR of the structured function, and says whether it went through Normalized JoinIR.
    /// A function that is too wide for that takes the reference route, whose size is always linear.
    fn lower_to_mir(&mut self, job: &mut Job, out: &mut GraphPools<Terminator>) -> bool {
        let is_normalized = job.settings.options.route == Route::Normalized
            && normalize(&self.structured, &self.loops, &self.scratch, &mut self.continuations, out).is_ok();
        if is_normalized {
            let graph = self.continuations.with_code(out).graph();
            job.watch.finished(Stage::Normalized, graph.insts.len() + graph.blocks.len());
            mir::append(self.continuations.without_code(), out);
        } else {
            mir::lower_structured(&self.structured, &self.loops, &mut self.reference);
            mir::append(self.reference.graph(), out);
        }
        is_normalized
    }
}
