//! Selects the making of boxes, records and variants. Their initialisers and `birth` become ordinary calls.

use super::select::{Selector, TOP};
use crate::base::{Symbol, known, wrong_arity};
use crate::joinir::{Op, Operand, Terminator};
use crate::link::{BoxId, Builtin, Field, FieldRule, Function, ME, Meaning, Role};
use crate::runtime::{Setup, admits};
use crate::syntax::BoxKind;
use crate::vm::bytecode::{Dst, Instr, Rare, Reg, RegOrConst};

/// A box with more initialisers than this runs them in one slow instruction, which keeps each `new` small.
const MAX_INLINE_SETUP: usize = 8;
/// The most stores of a `birth` that is folded into `new`, and the most slots that they may reach.
const MAX_FOLDED_STORES: usize = 32;

/// A value for a field of a new object.
struct Store {
    name: Symbol,
    slot: u32,
    rule: FieldRule,
    value: RegOrConst,
}

impl<'a> Selector<'a> {
    pub fn construct(&mut self, dst: Dst, name: Symbol, operands: &[Operand]) {
        let (text, boxes) = (self.text(name), &self.function.program.boxes);
        let id = match self.function.meaning(Role::Constructor, name) {
            Meaning::Box(id) => id,
            meaning => return self.construct_outside(dst, text, meaning, operands),
        };
        match boxes[id].kind {
            BoxKind::Instance | BoxKind::Static => self.construct_box(dst, id, text, operands),
            BoxKind::Record | BoxKind::Variant => {
                let names = boxes.members_of(id).iter().map(|member| member.name);
                if names.len() == operands.len() {
                    self.construct_data(dst, id, names.zip(operands.iter().copied()).collect());
                } else {
                    self.fail(dst, &wrong_arity(text, names.len(), operands.len()), None);
                }
            }
            _ => self.fail(dst, &format!("`{text}` is not a box that `new` can make"), None),
        }
    }

    /// Anything but an instance has no `birth` to leave out.
    pub fn allocate(&mut self, dst: Dst, name: Symbol) {
        match self.function.meaning(Role::Constructor, name) {
            Meaning::Box(id) if self.function.program.boxes[id].kind == BoxKind::Instance => {
                let object = self.new_instance(id);
                self.copy(dst, RegOrConst::Reg(object));
            }
            _ => self.construct(dst, name, &[]),
        }
    }

    fn construct_outside(&mut self, dst: Dst, text: &str, meaning: Meaning, operands: &[Operand]) {
        if !self.call_outside(dst, text, meaning, operands) {
            let help = self.suggest(text, Builtin::names(Builtin::constructors()));
            let help = help.unwrap_or_else(|| "native plugin, network and GUI boxes are not built in".to_owned());
            self.fail(dst, &format!("unknown box `{text}`"), Some(help));
        }
    }

    fn construct_box(&mut self, dst: Dst, id: BoxId, text: &str, operands: &[Operand]) {
        let program = self.function.program;
        let birth = program.boxes.function(id, known::BIRTH).map(|birth| program.function(birth));
        let arity = birth.map_or(0, |birth| birth.arity());
        if arity != operands.len() {
            return self.fail(dst, &wrong_arity(format_args!("new {text}"), arity, operands.len()), None);
        }
        let args = self.sources(operands);
        // The result's register may be a variable, which must not change if `birth` fails.
        let object = if program.boxes[id].kind == BoxKind::Static {
            let (object, value) = (self.temporary(), self.singleton(id));
            self.emit(Instr::Load { dst: Dst(object), value });
            object
        } else if let Some(stores) = self.folded_stores(id, birth, &args) {
            return self.make(dst, id, stores);
        } else {
            self.new_instance(id)
        };
        if let Some(birth) = birth {
            let args = [RegOrConst::Reg(object)].into_iter().chain(args).collect();
            let dst = Dst(self.temporary());
            self.emit(Instr::Call { with_me: true, dst, function: birth.id, top: TOP, args });
        }
        self.copy(dst, RegOrConst::Reg(object));
    }

    /// What `birth` stores, if all that construction does is to store arguments and literals in fields.
    fn folded_stores(&mut self, id: BoxId, birth: Option<Function<'_>>, args: &[RegOrConst]) -> Option<Vec<Store>> {
        if !self.made(self.runtime.class(id))?.setup.is_empty() {
            return None;
        }
        let Some(birth) = birth else { return Some(Vec::new()) };
        let graph = birth.graph();
        let body = graph.blocks().next().filter(|body| matches!(body.tail, Terminator::Return(_)))?;
        let store = |inst| {
            let (&[object, value], Op::SetField(name)) = (graph.operands(inst), inst.op) else { return None };
            let name = self.runtime.intern(&birth.symbols()[name]);
            let Field::Stored(slot, rule) = birth.program.boxes.field(id, name)? else { return None };
            let value = match value.as_value() {
                Some(param) => args.get(param.index().checked_sub(1)?)?.clone(),
                None => RegOrConst::Constant(self.made(self.runtime.constant(birth, value.as_constant()?))??),
            };
            (object == ME.into() && (slot as usize) < MAX_FOLDED_STORES).then_some(Store { name, slot, rule, value })
        };
        if body.insts.len() > MAX_FOLDED_STORES { None } else { body.insts.iter().map(store).collect() }
    }

    pub fn construct_record(&mut self, dst: Dst, name: Symbol, operands: &[Operand]) {
        match self.function.meaning(Role::Constructor, name) {
            Meaning::Box(id) if matches!(self.function.program.boxes[id].kind, BoxKind::Record | BoxKind::Variant) => {
                let fields = operands.as_chunks().0.iter().map(|&[name, value]| (self.field_name(name), value));
                self.construct_data(dst, id, fields.collect());
            }
            _ => self.fail(dst, &format!("unknown record `{}`", self.text(name)), None),
        }
    }

    /// A record or a variant. The linker has checked the fields, unless the program was loaded as MIR.
    fn construct_data(&mut self, dst: Dst, id: BoxId, fields: Vec<(Symbol, Operand)>) {
        let program = self.function.program;
        let store = |(name, value)| match program.boxes.field(id, name)? {
            Field::Stored(slot, rule) => Some(Store { name, slot, rule, value: self.source(value) }),
            _ => None,
        };
        match fields.into_iter().map(store).collect::<Option<Vec<_>>>() {
            Some(stores) if stores.len() != program.boxes[id].slots as usize => {}
            Some(stores) if stores.is_empty() => {
                let value = self.singleton(id);
                return self.emit(Instr::Load { dst, value });
            }
            Some(stores) => return self.make(dst, id, stores),
            None => {}
        }
        self.fail(dst, &format!("`{}` needs a value for each of its fields, and no other", program.box_name(id)), None);
    }

    pub fn with(&mut self, dst: Dst, operands: &[Operand]) {
        let record = self.reg(operands[0]);
        let field = |&[name, value]: &[Operand; 2]| (self.field_name(name), self.source(value));
        let fields = operands[1..].as_chunks().0.iter().map(field).collect();
        self.emit(Instr::With { dst, record, fields });
    }

    fn field_name(&self, operand: Operand) -> Symbol {
        operand.as_constant().and_then(|name| name.as_string()).map_or(known::EMPTY, |name| self.name(name))
    }

    fn make(&mut self, dst: Dst, id: BoxId, stores: Vec<Store>) {
        let Some(class) = self.made(self.runtime.class(id)) else { return };
        let len = stores.iter().map(|store| store.slot as usize + 1).max().unwrap_or(0);
        let mut fields: Box<[_]> = (0..len).map(|slot| RegOrConst::Constant(class.first_value(slot))).collect();
        for Store { name, slot, rule, value } in stores {
            self.admit(rule, name, value.clone());
            fields[slot as usize] = value;
        }
        self.emit(Instr::Make { dst, class: id, fields });
    }

    fn admit(&mut self, rule: FieldRule, name: Symbol, value: RegOrConst) {
        let src = match value {
            _ if rule == FieldRule::Any => return,
            RegOrConst::Constant(value) if admits(rule, &value) => return,
            RegOrConst::Reg(src) => src,
            refused => {
                let src = self.temporary();
                self.copy(Dst(src), refused);
                src
            }
        };
        self.emit(Instr::Admit { rule, name, src });
    }

    /// Makes an instance in a new register, and runs its initialisers.
    fn new_instance(&mut self, id: BoxId) -> Reg {
        let (object, result) = (self.temporary(), self.temporary());
        let (dst, args) = (Dst(result), Box::new([RegOrConst::Reg(object)]));
        self.make(Dst(object), id, Vec::new());
        let setup = self.made(self.runtime.class(id)).map_or(&[][..], |class| &class.setup);
        if setup.len() > MAX_INLINE_SETUP {
            self.emit(Instr::Rare { op: Rare::SetUp, dst, args });
            return object;
        }
        for &step in setup {
            match step {
                Setup::Initialise { name, slot, rule, function } => {
                    self.emit(Instr::Call { with_me: true, dst, function, top: TOP, args: args.clone() });
                    self.admit(rule, name, RegOrConst::Reg(result));
                    self.emit(Instr::InitField { name, object, slot, src: result });
                }
                Setup::Force(name) => self.emit(Instr::GetField { dst, name, object, cache: Default::default() }),
            }
        }
        object
    }
}
