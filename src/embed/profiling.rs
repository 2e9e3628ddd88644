//! Measuring a running program.

use std::io;
use std::rc::Rc;

use super::Vm;
use super::profiler::Profiler;
use crate::profile::{Costs, CpuProfile, HeapProfile, Ledger, Sampler};
use crate::runtime::Measure;

/// How many of the innermost calls tell the sites of a heap profile apart.
const HEAP_PROFILE_CALLS: usize = 16;

impl Vm<'_> {
    /// Samples the program's call stack for [`Vm::cpu_profile`], from a thread that this starts.
    pub fn profile_cpu(self) -> io::Result<Self> {
        let sampler = Sampler::start(self.runtime.meter.signals.clone())?;
        Ok(self.measure(Measure::Time, Profiler::Cpu { _sampler: sampler }))
    }

    /// Records every allocation for [`Vm::heap_profile`]. The program is interpreted.
    #[must_use]
    pub fn profile_heap(self) -> Self {
        let ledger = Rc::new(Ledger::new(self.interpreter.call_finder(HEAP_PROFILE_CALLS)));
        self.measure(Measure::Nothing, Profiler::Heap(ledger))
    }

    /// Counts the work and the allocations of each function for [`Vm::costs`]. The program is interpreted.
    #[must_use]
    pub fn count_costs(self) -> Self {
        let ledger = Rc::new(Ledger::new(self.interpreter.call_finder(1)));
        self.measure(Measure::Work, Profiler::Costs(ledger))
    }

    fn measure(mut self, measure: Measure, profiler: Profiler) -> Self {
        self.runtime.meter.measure.set(measure);
        self.runtime.heap.set_watcher(match &profiler {
            Profiler::Heap(ledger) | Profiler::Costs(ledger) => Some(ledger.clone()),
            Profiler::None | Profiler::Cpu { .. } => None,
        });
        self.profiler = profiler;
        self.without_code()
    }

    /// The samples so far, if [`Vm::profile_cpu`] was the last measure to be chosen.
    pub fn cpu_profile(&self) -> Option<CpuProfile> {
        let Profiler::Cpu { .. } = &self.profiler else { return None };
        Some(CpuProfile::new(self.runtime.program(), self.interpreter.samples()))
    }

    /// The allocations so far, if [`Vm::profile_heap`] was the last measure to be chosen. It frees cycles first.
    pub fn heap_profile(&self) -> Option<HeapProfile> {
        let Profiler::Heap(ledger) = &self.profiler else { return None };
        self.runtime.heap.collect_all();
        Some(HeapProfile::new(self.runtime.program(), ledger))
    }

    /// The counts so far, if [`Vm::count_costs`] was the last measure to be chosen.
    pub fn costs(&self) -> Option<Costs> {
        let Profiler::Costs(ledger) = &self.profiler else { return None };
        Some(Costs::new(self.runtime.program(), &self.interpreter.work(), ledger))
    }
}
