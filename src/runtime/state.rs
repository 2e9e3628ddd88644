//! What one VM keeps from call to call.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::fmt::{self, Display};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::class::Class;
use super::clock::Clock;
use super::failure::Stop;
use super::heap::{Heap, HostType, Map, Reservation, Val};
use super::meter::Meter;
use crate::base::{Constant, ConstantKind, Interner, Symbol, index_of};
use crate::link::{Effects, Function, FunctionId, Kind, Meaning, Program, ProgramData};

/// Stands for a name that the host asks for, and that no member has.
const STRANGER: Symbol = Symbol(u32::MAX);

pub(crate) struct Runtime {
    program: Program,
    /// The names of members. Those that the program declares have the same symbols as there.
    names: RefCell<Interner>,
    /// The text of [`STRANGER`].
    stranger: RefCell<String>,
    /// The memory of the names that the host has added.
    kept_names: RefCell<Vec<Reservation>>,
    /// By box, each built when it is first needed.
    pub(super) classes: Box<[OnceCell<Box<Class>>]>,
    function_values: RefCell<FxHashMap<FunctionId, Val>>,
    /// Long literals, by shard, so that each is in memory once.
    literals: RefCell<FxHashMap<(u32, Symbol), Val>>,
    pub(super) host_names: RefCell<FxHashMap<Rc<str>, HostName>>,
    /// Whether the host can tell when a value dies, as one of its boxes has a `Drop`.
    pub host_sees_deaths: Cell<bool>,
    /// What `env.set` has set.
    pub(super) variables: RefCell<Map>,
    /// How many lines of the standard input have been read.
    pub(super) input_lines: RefCell<usize>,
    pub(super) clock: Clock,
    /// The effects that the host has not granted.
    pub denied: Cell<Effects>,
    pub call_depth: Cell<usize>,
    pub meter: Meter,
    /// The last field, as the others hold its memory.
    pub heap: Rc<Heap>,
}

/// What the name of a host's box stands for.
pub(super) struct HostName {
    pub of: Rc<HostType>,
    /// `null` until it is first needed.
    pub value: Val,
}

impl Runtime {
    pub fn new(program: &Program, call_depth: usize) -> Self {
        let heap = Rc::new(Heap::default());
        Self {
            program: program.clone(),
            names: RefCell::new(program.0.names.clone()),
            stranger: RefCell::default(),
            kept_names: RefCell::default(),
            classes: std::iter::repeat_with(OnceCell::new).take(program.0.boxes.defs.len()).collect(),
            function_values: RefCell::default(),
            literals: RefCell::default(),
            host_names: RefCell::default(),
            host_sees_deaths: Cell::new(false),
            variables: RefCell::new(Map::new(&heap)),
            input_lines: RefCell::new(0),
            clock: Clock::new(&heap),
            denied: Cell::new(Effects::FILES | Effects::ENVIRONMENT),
            call_depth: Cell::new(call_depth),
            meter: Meter::default(),
            heap,
        }
    }

    #[inline(always)]
    pub fn program(&self) -> &ProgramData {
        &self.program.0
    }

    /// For the names in the program's code and in the host's API, whose number a run cannot raise.
    pub fn intern(&self, name: &str) -> Symbol {
        self.names.borrow_mut().intern(name)
    }

    /// Interns a name that came up during a run, within the memory limit.
    pub fn keep_name(&self, name: &str) -> Result<Symbol, Stop> {
        /// A name's places in the tables, which may be half empty, as may the buffer of its text.
        const OVERHEAD: usize = 64;
        if self.names.borrow().get(name).is_none() {
            let memory = self.heap.reserve(2 * name.len() + OVERHEAD)?;
            self.kept_names.borrow_mut().push(memory);
        }
        Ok(self.intern(name))
    }

    /// Lends a symbol for a name that is only looked up. Nothing may keep it.
    #[inline]
    pub fn with_name<T>(&self, name: &str, look_up: impl FnOnce(Symbol) -> T) -> T {
        let known = self.names.borrow().get(name);
        if let Some(symbol) = known {
            return look_up(symbol);
        }
        // A look-up may run code that makes another.
        let outer = self.stranger.replace(name.to_owned());
        let result = look_up(STRANGER);
        self.stranger.replace(outer);
        result
    }

    /// The text of a member's name. No code may be generated while it is held.
    pub fn name(&self, name: Symbol) -> Ref<'_, str> {
        if name == STRANGER {
            return Ref::map(self.stranger.borrow(), String::as_str);
        }
        Ref::map(self.names.borrow(), |names| &names[name])
    }

    /// The value of a constant in a function, unless it is a name that means nothing.
    pub fn constant(&self, function: Function<'_>, constant: Constant) -> Result<Option<Val>, Stop> {
        Ok(Some(match constant.kind(function.symbols()) {
            ConstantKind::Null => Val::NULL,
            ConstantKind::Bool(value) => value.into(),
            ConstantKind::Int(value) => value.into(),
            ConstantKind::Float(value) => value.into(),
            ConstantKind::String(text) if text.len() <= size_of::<Val>() => self.heap.string(text)?,
            ConstantKind::String(text) => {
                let key = (function.def.shard, constant.as_string().unwrap_or_default());
                remembered(&self.literals, key, || self.heap.string(text))?
            }
            ConstantKind::Global(name) => {
                return match function.global(constant.into()).unwrap_or(Meaning::Unbound) {
                    Meaning::Unbound | Meaning::Constant(_) if self.is_host_name(name) => self.value_of_host_name(name),
                    meaning => self.global(meaning),
                };
            }
        }))
    }

    /// The value that a free name stands for.
    pub fn global(&self, meaning: Meaning) -> Result<Option<Val>, Stop> {
        Ok(Some(match meaning {
            Meaning::Box(id) => self.singleton(id)?,
            Meaning::Function(id) => remembered(&self.function_values, id, || {
                self.heap.object(Kind::Function, index_of(id) as u32, 0, |_| Val::NULL)
            })?,
            Meaning::Constant(kind) => Val::plain(kind, 0),
            _ => return Ok(None),
        }))
    }

    /// The name of a value's type, for messages.
    pub fn type_name<'a>(&'a self, value: &'a Val) -> &'a str {
        match value.declaration() {
            Some(id) => self.program().box_name(id),
            None => value.as_host().map_or(value.kind().name(), |cell| &cell.of.name),
        }
    }

    /// A constant, as listings show it.
    pub fn literal<'a>(&'a self, value: &'a Val) -> impl Display + use<'a> {
        fmt::from_fn(move |f| match value.kind() {
            Kind::Null => f.write_str("null"),
            Kind::Bool => (value.body() != 0).fmt(f),
            Kind::Int => f.write_str(itoa::Buffer::new().format(value.body() as i64)),
            Kind::Float => write!(f, "{:?}", f64::from_bits(value.body())),
            Kind::String => write!(f, "{:?}", value.as_str().unwrap_or_default()),
            _ => write!(f, "@{}", self.type_name(value)),
        })
    }

    /// A value's type with its article, for messages.
    pub fn describe(&self, value: &Val) -> String {
        match self.type_name(value) {
            _ if value.is_null() => "null".to_owned(),
            name if name.starts_with(['A', 'E', 'I', 'O']) => format!("an `{name}`"),
            name => format!("a `{name}`"),
        }
    }
}

fn remembered<K: Eq + std::hash::Hash>(
    table: &RefCell<FxHashMap<K, Val>>,
    key: K,
    make: impl FnOnce() -> Result<Val, Stop>,
) -> Result<Val, Stop> {
    if let Some(value) = table.borrow().get(&key) {
        return Ok(value.clone());
    }
    let value = make()?;
    table.borrow_mut().insert(key, value.clone());
    Ok(value)
}
