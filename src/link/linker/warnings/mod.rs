//! Warns of calls that must fail if they run, and of fields that can only be `null`.
//!
//! One pass over MIR notes the *suspects*. A member that a box lacks may yet be one that other code gives it, so they
//! are judged once all code has been seen.

mod judge;
mod scan;

use rustc_hash::{FxHashMap, FxHashSet};

use self::judge::Judge;
use self::scan::Scan;
use super::files::Findings;
use super::tables::Tables;
use crate::base::{FileId, Pos, Symbol};
use crate::joinir::ValueId;
use crate::link::builtins::Builtin;
use crate::link::declarations::{BoxId, FunctionId};
use crate::link::kind::Kind;
use crate::link::meaning::{Meaning, Use};
use crate::link::program::ProgramData;

/// What a value is known to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Receiver {
    /// Of exactly this box.
    Box(BoxId),
    /// Of this box, or of one that derives from it.
    Me(BoxId),
    Builtin(Kind),
}

#[derive(Clone, Copy)]
enum Fault {
    NoMethod(Receiver),
    NoField(Receiver),
    NoBox,
    /// The call has so many arguments.
    FunctionArity(FunctionId, usize),
    BuiltinArity(Builtin, usize),
    ConstructorArity {
        wanted: usize,
        given: usize,
    },
}

struct Suspect {
    function: FunctionId,
    pos: Pos,
    /// A symbol of the function's shard.
    name: Symbol,
    fault: Fault,
}

/// What is known of a symbol of a shard. Its uses come in runs of like ones, so the last saves most look-ups.
#[derive(Clone, Copy, Default)]
struct Name {
    /// Its last use as a free name, and what it meant there.
    last_use: Option<(Use, Meaning)>,
    /// The receiver and the number of arguments of its last call that was without fault.
    sound_call: Option<(Receiver, u32)>,
    /// The last box that was found to have it as a field.
    field_of: Option<BoxId>,
    /// Whether it is a field that a write may add to a box.
    is_written_from_outside: bool,
}

#[derive(Default)]
pub(super) struct Warnings {
    /// By shard and by symbol.
    names: Vec<Vec<Name>>,
    builtin_methods: FxHashMap<(u32, Symbol, Kind), Option<Builtin>>,
    /// The results of `new` in the function at hand, in order.
    created: Vec<(ValueId, Receiver)>,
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
        self.suspects.clear();
        let Self { names, builtin_methods, created, suspects, .. } = self;
        for (shard, names) in names.iter_mut().enumerate().take(program.shards.len()) {
            let mut functions = program.functions.iter().filter(|(_, def)| def.shard as usize == shard).peekable();
            let Some(&(first, _)) = functions.peek() else { continue };
            let (function, translations) = (program.function(first), &tables.translations[shard][..]);
            let mut scan = Scan { function, spilled: &[], translations, names, builtin_methods, created, suspects };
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
        for suspect in &self.suspects {
            let file = program.functions[suspect.function].file;
            if is_sound(file) && !judge.excuses(suspect) && findings.wants_error(file) {
                findings.add(file, judge.warning(suspect));
            }
        }
    }
}
