//! Takes a graph through the passes and Cranelift, on a thread of its own or on the caller's.

use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;

use super::lower::{Attachments, Job, lower, lower_detour};
use crate::base::cores::spawn_elsewhere;
use crate::optimize::ir::Cfg;
use crate::optimize::optimize;

/// Entering code from the interpreter takes as long as interpreting about this many of its instructions.
const SLIGHT: usize = 30;

pub(super) struct Output {
    pub code: Vec<u8>,
    /// Where a copy of the detour starts in it. All code uses the first that is installed.
    pub detour: usize,
    pub attachments: Attachments,
    pub makes_calls: bool,
    /// Whether it does so little that the interpreter is done before it could have entered it.
    pub is_slight: bool,
}

pub(super) struct Compiler {
    isa: OwnedTargetIsa,
    context: Context,
    builder: FunctionBuilderContext,
    detour: Vec<u8>,
}

impl Compiler {
    /// `None` where Cranelift has no back end.
    pub fn new() -> Option<Self> {
        let mut flags = settings::builder();
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        let chosen = [
            // The graph is optimised already. Cranelift's own passes gain nothing on it, and can take quadratic time.
            ("opt_level", "none"),
            ("enable_verifier", verifies),
            ("unwind_info", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ];
        chosen.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        let isa = cranelift_native::builder()
            .ok()?
            .finish(settings::Flags::new(flags))
            .ok()
            .filter(|isa| isa.pointer_bits() == 64)?;
        let mut compiler =
            Self { isa, context: Context::new(), builder: FunctionBuilderContext::new(), detour: Vec::new() };
        lower_detour(&*compiler.isa, &mut compiler.context.func, &mut compiler.builder);
        compiler.detour = compiler.emit()?;
        Some(compiler)
    }

    /// It leaves the job's graph optimised, and shows the lowered function to `inspect`.
    pub fn compile(&mut self, job: &mut Job, inspect: impl FnOnce(&dyn std::fmt::Display)) -> Option<Output> {
        optimize(&mut job.graph, job.hoisting);
        self.context.clear();
        let attachments = lower(job, &*self.isa, &mut self.context.func, &mut self.builder);
        inspect(&self.context.func);
        let mut code = self.emit()?;
        let detour = code.len().next_multiple_of(self.isa.function_alignment().preferred as usize);
        code.resize(detour, 0);
        code.extend(&self.detour);
        let graph = &job.graph;
        let cfg = Cfg::of(&job.graph);
        let makes_calls = graph.makes_calls(&cfg.order);
        let has_loop = cfg.order.iter().any(|&block| cfg.is_loop_header(block));
        let is_slight = !makes_calls && !has_loop && graph.ops_of(&cfg.order).count() <= SLIGHT;
        Some(Output { code, detour, attachments, makes_calls, is_slight })
    }

    fn emit(&mut self) -> Option<Vec<u8>> {
        let compiled = self.context.compile(&*self.isa, &mut ControlPlane::default());
        debug_assert!(compiled.is_ok(), "{compiled:?}");
        // Code that needs a library of Cranelift's own, as on an old processor, cannot be placed.
        compiled
            .ok()
            .filter(|compiled| compiled.buffer.relocs().is_empty())
            .map(|compiled| compiled.code_buffer().to_vec())
    }
}

/// A thread that compiles one job at a time. It touches nothing of the VM's, so nobody has to wait for its end.
pub(super) struct Worker {
    jobs: Sender<Job>,
    outputs: Receiver<Option<Output>>,
}

impl Worker {
    pub fn start() -> Option<Self> {
        let (jobs, waiting) = channel::<Job>();
        let (finished, outputs) = channel();
        let work = move || {
            let mut compiler = Compiler::new();
            for mut job in waiting {
                if finished.send(compiler.as_mut().and_then(|compiler| compiler.compile(&mut job, |_| {}))).is_err() {
                    return;
                }
            }
        };
        spawn_elsewhere("hakoc native", work).ok()?;
        Some(Self { jobs, outputs })
    }

    pub fn submit(&self, job: Job) {
        // If the thread is gone, `finished` says so.
        let _ = self.jobs.send(job);
    }

    /// What has become of the job, once something has.
    pub fn finished(&self) -> Option<Option<Output>> {
        match self.outputs.try_recv() {
            Ok(output) => Some(output),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(None),
        }
    }
}
