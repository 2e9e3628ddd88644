//! Warns of calls that must fail if they run, and of fields that can only be `null`.
//!
//! One pass over MIR notes the *suspects*. A member that a box lacks may yet be one that other code gives it, so they
//! are judged once all code has been seen.

mod guards;
mod judge;
mod scan;
mod suspect;

use rustc_hash::{FxHashMap, FxHashSet};

use self::guards::Guards;
use self::judge::Judge;
use self::scan::Scan;
use self::suspect::{Name, Receiver, Suspect};
use super::files::Findings;
use super::tables::Tables;
use crate::base::{FileId, Symbol};
use crate::joinir::ValueId;
use crate::link::builtins::Builtin;
use crate::link::declarations::FunctionId;
use crate::link::kind::Kind;
use crate::link::program::ProgramData;

#[derive(Default)]
pub(super) struct Warnings {
    /// By shard and by symbol.
    names: Vec<Vec<Name>>,
    builtin_methods: FxHashMap<(u32, Symbol, Kind), Option<Builtin>>,
    /// What is known of the values of the function at hand, in order.
    created: Vec<(ValueId, Receiver)>,
    /// The `me` of the lambdas that are yet to be scanned. Each comes after the function that creates it.
    captured: FxHashMap<FunctionId, (ValueId, Receiver)>,
    suspects: Vec<Suspect>,
    /// The members of the boxes that have a parent.
    derived_members: FxHashSet<Symbol>,
}

impl Warnings {
    pub fn find(
        &mut self,
        program: &ProgramData,
        tables: &Tables,
        is_sound: impl Fn(FileId) -> bool,
        findings: &mut Findings,
    ) {
        self.names.resize_with(self.names.len().max(program.shards.len()), Vec::new);
        for (names, shard) in self.names.iter_mut().zip(&program.shards) {
            names.clear();
            names.resize(shard.symbols.len(), Name::default());
        }
        self.builtin_methods.clear();
        self.captured.clear();
        self.suspects.clear();
        let Self { names, builtin_methods, created, captured, suspects, .. } = self;
        for (shard, names) in names.iter_mut().enumerate().take(program.shards.len()) {
            let mut functions = program.functions.iter().filter(|(_, def)| def.shard as usize == shard).peekable();
            let Some(&(first, _)) = functions.peek() else { continue };
            let (function, translations) = (program.function(first), &tables.translations[shard][..]);
            let mut scan =
                Scan { function, spilled: &[], translations, names, builtin_methods, created, captured, suspects };
            let pools = &program.shards[shard].pools;
            for (id, def) in functions {
                let (insts, spilled) = pools.instructions(def.start, def.end);
                (scan.function, scan.spilled) = (program.function(id), spilled);
                scan.run(insts);
            }
        }
        // Which shard a function is in depends on the threads.
        suspects.sort_unstable_by_key(|suspect| (suspect.function, suspect.pos));

        self.derived_members.clear();
        for (id, _) in program.boxes.defs.iter().filter(|(_, def)| def.parent.is_some()) {
            self.derived_members.extend(program.boxes.members_of(id).iter().map(|member| member.name));
        }
        let judge = Judge { program, names: &self.names, derived_members: &self.derived_members };
        let mut guards = Guards::default();
        for suspect in &self.suspects {
            let file = program.functions[suspect.function].file;
            if is_sound(file)
                && !judge.excuses(suspect)
                && !guards.cover(program, suspect)
                && findings.wants_error(file)
            {
                findings.add(file, judge.warning(suspect));
            }
        }
    }
}
