//! Selects the making of boxes, records and variants. Their initialisers and `birth` become ordinary calls.

use super::select::{Selector, TOP};
use crate::base::{did_you_mean, known};
use crate::joinir::{Op, Operand, Terminator};
use crate::mir::{BoxId, Function, Global};
use crate::syntax::BoxKind;
use crate::vm::bytecode::{Dst, Instr, Reg, Source};
use crate::vm::error::wrong_arity;
use crate::vm::library::{self, internal};
use crate::vm::world::{FieldDef, ME, Setup};

/// A box with more initialisers than this runs them in one slow instruction, which keeps each `new` small.
const MAX_INLINE_SETUP: usize = 8;

impl<'a> Selector<'a> {
    pub fn construct(&mut self, dst: Dst, name: &str, operands: &[Operand]) {
        let Some(Global::Box(id)) = self.function.program.declared(name) else {
            return self.construct_builtin(dst, name, operands);
        };
        match self.function.program.boxes[id].kind {
            BoxKind::Instance | BoxKind::Static => self.construct_box(dst, id, name, operands),
            BoxKind::Record | BoxKind::Variant => match self.world.class(id).template.len() {
                len if len != operands.len() => self.fail(dst, &wrong_arity(name, len, operands.len()), None),
                0 => {
                    let value = self.world.singleton(id);
                    self.emit(Instr::Load { dst, value });
                }
                _ => {
                    let fields = (0..).zip(self.sources(operands)).collect();
                    self.make(dst, id, fields);
                }
            },
            _ => self.fail(dst, &format!("`{name}` is not a box that `new` can make"), None),
        }
    }

    /// Anything but an instance has no `birth` to leave out.
    pub fn allocate(&mut self, dst: Dst, name: &str) {
        match self.function.program.declared(name) {
            Some(Global::Box(id)) if self.function.program.boxes[id].kind == BoxKind::Instance => {
                let object = self.temporary();
                self.world.class(id);
                self.make(Dst(object), id, Box::default());
                self.set_up(object, id, &[]);
                self.copy(dst, Source::Reg(object));
            }
            _ => self.construct(dst, name, &[]),
        }
    }

    fn construct_builtin(&mut self, dst: Dst, name: &str, operands: &[Operand]) {
        match library::constructor(name) {
            _ if self.call_host(dst, name, operands) => {}
            Some(_) if name == "ArrayBox" && operands.is_empty() => {
                self.emit(Instr::MakeArray { dst, elements: Box::default() });
            }
            Some(_) if name == "MapBox" && operands.is_empty() => {
                self.emit(Instr::MakeMap { dst, entries: Box::default() });
            }
            Some(builtin) => self.call_checked(dst, name, builtin, operands),
            None => {
                let help = self.suggest(name, library::constructor_names());
                let help = help.unwrap_or_else(|| "native plugin, network and GUI boxes are not built in".to_owned());
                self.fail(dst, &format!("unknown box `{name}`"), Some(help));
            }
        }
    }

    fn construct_box(&mut self, dst: Dst, id: BoxId, name: &str, operands: &[Operand]) {
        let program = self.function.program;
        let birth = self.world.class(id).function(known::BIRTH).map(|birth| program.function(birth));
        let arity = birth.map_or(0, |birth| birth.arity());
        if arity != operands.len() {
            return self.fail(dst, &wrong_arity(format_args!("new {name}"), arity, operands.len()), None);
        }
        let args = self.sources(operands);
        // The result's register may be a variable, which must not change if `birth` fails.
        let object = self.temporary();
        if program.boxes[id].kind == BoxKind::Static {
            let value = self.world.singleton(id);
            self.emit(Instr::Load { dst: Dst(object), value });
        } else if let Some(fields) = birth.and_then(|birth| self.fields_of_plain_birth(id, birth, &args)) {
            return self.make(dst, id, fields);
        } else {
            self.make(Dst(object), id, Box::default());
            self.set_up(object, id, &[]);
        }
        if let Some(birth) = birth {
            let args = [Source::Reg(object)].into_iter().chain(args).collect();
            let dst = Dst(self.temporary());
            self.emit(Instr::Call { with_me: true, dst, function: birth.id, top: TOP, args });
        }
        self.copy(dst, Source::Reg(object));
    }

    /// What `birth` stores, if all that construction does is to store arguments and literals in fields.
    fn fields_of_plain_birth(
        &mut self,
        id: BoxId,
        birth: Function<'_>,
        args: &[Source],
    ) -> Option<Box<[(u32, Source)]>> {
        const MAX_STORES: usize = 32;
        let graph = birth.graph();
        let body = graph.blocks().next().filter(|body| matches!(body.tail, Terminator::Return(_)))?;
        if body.insts.len() > MAX_STORES || !self.world.class(id).setup.is_empty() {
            return None;
        }
        let store = |inst| {
            let (&[object, value], Op::SetField(name)) = (graph.operands(inst), inst.op) else { return None };
            let name = self.world.names.intern(&birth.symbols()[name]);
            let class = self.world.class(id);
            if object != ME.into() || !matches!(class.fields.get(&name), None | Some(FieldDef::Stored(_))) {
                return None;
            }
            let slot = class.stored_slot(name);
            Some(match value.as_value() {
                Some(param) => (slot, args.get(param.index().checked_sub(1)?)?.clone()),
                None => (slot, Source::Constant(self.world.constant(birth, value.as_constant()?)?)),
            })
        };
        body.insts.iter().map(store).collect()
    }

    pub fn construct_record(&mut self, dst: Dst, name: &str, operands: &[Operand]) {
        let id = match self.function.program.declared(name) {
            Some(Global::Box(id))
                if matches!(self.function.program.boxes[id].kind, BoxKind::Record | BoxKind::Variant) =>
            {
                id
            }
            _ => return self.fail(dst, &format!("unknown record `{name}`"), self.suggest(name, std::iter::empty())),
        };
        let mut is_given = vec![false; self.world.class(id).template.len()];
        let mut fields = Vec::new();
        for pair in operands.chunks_exact(2) {
            let text = self.field_name(pair[0]);
            let field = self.world.names.intern(text);
            let class = self.world.built(id);
            let Some(&FieldDef::Stored(slot)) = class.fields.get(&field) else {
                let help = did_you_mean(text, class.slot_names.iter().map(|&name| &self.world.names[name]));
                return self.fail(dst, &format!("`{name}` has no field `{text}`"), help);
            };
            is_given[slot as usize] = true;
            fields.push((slot, self.source(pair[1])));
        }
        let class = self.world.built(id);
        let is_missing = |&slot: &usize| {
            !is_given[slot]
                && matches!(class.fields[&class.slot_names[slot]], FieldDef::Stored(_))
                && !class.has_default[slot]
        };
        if let Some(slot) = (0..is_given.len()).find(is_missing) {
            let message =
                format!("`{name}` needs a value for its field `{}`", &self.world.names[class.slot_names[slot]]);
            return self.fail(dst, &message, None);
        }
        let object = self.temporary();
        self.make(Dst(object), id, fields.into());
        self.set_up(object, id, &is_given);
        self.copy(dst, Source::Reg(object));
    }

    pub fn with(&mut self, dst: Dst, operands: &[Operand]) {
        let record = self.reg(operands[0]);
        let field = |pair: &[Operand]| (self.world.names.intern(self.field_name(pair[0])), self.source(pair[1]));
        let fields = operands[1..].chunks_exact(2).map(field).collect();
        self.emit(Instr::With { dst, record, fields });
    }

    fn field_name(&self, operand: Operand) -> &'a str {
        operand.as_constant().and_then(|name| name.as_string()).map_or("", |name| self.text(name))
    }

    fn make(&mut self, dst: Dst, class: BoxId, fields: Box<[(u32, Source)]>) {
        self.emit(Instr::Make { strict: self.world.box_name(class) == "Option::Some", dst, class, fields });
    }

    /// Runs the initialisers of the slots that were not given a value.
    fn set_up(&mut self, object: Reg, id: BoxId, is_given: &[bool]) {
        let (result, args) = (self.temporary(), Box::new([Source::Reg(object)]));
        let dst = Dst(result);
        if is_given.is_empty() && self.world.built(id).setup.len() > MAX_INLINE_SETUP {
            return self.emit(Instr::CallBuiltin { dst, builtin: &internal::SET_UP, args });
        }
        for step in self.world.built(id).setup.clone() {
            match step {
                Setup::Initialise(slot, _) if is_given.get(slot as usize) == Some(&true) => {}
                Setup::Initialise(slot, function) => {
                    self.emit(Instr::Call { with_me: true, dst, function, top: TOP, args: args.clone() });
                    self.emit(Instr::InitField { object, slot, src: result });
                }
                Setup::Force(name) => self.emit(Instr::GetField { dst, name, object, cache: Default::default() }),
            }
        }
    }
}
