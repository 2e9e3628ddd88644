//! Selects calls, and binds those whose callee is known.

use super::Line;
use super::select::{Selector, TOP};
use crate::base::{Symbol, did_you_mean, known, wrong_arity};
use crate::joinir::Operand;
use crate::link::{BoxId, Builtin, FunctionId, Kind, Meaning, Role};
use crate::runtime::Val;
use crate::syntax::BoxKind;
use crate::vm::bytecode::{Dst, Instr, Over, Rare, Reg, RegOrConst};

impl Selector<'_> {
    pub fn call_method(&mut self, dst: Dst, name: Symbol, operands: &[Operand]) {
        if let Some(owner) = self.function.named_box(operands[0]) {
            return self.call_on_box(dst, owner, name, &operands[1..]);
        }
        let likely =
            [Kind::Array, Kind::String, Kind::Map].into_iter().find_map(|kind| self.runtime.builtin_method(kind, name));
        let instr = match (likely, operands.len() - 1) {
            (Some(Builtin::ArrayLength), 0) => Instr::Length { dst, name, receiver: self.reg(operands[0]) },
            (Some(Builtin::Pop), 0) => Instr::Pop { dst, name, receiver: self.reg(operands[0]) },
            (Some(Builtin::ArrayGet), 1) => {
                let [receiver, key] = self.regs(operands);
                self.shortcut_to_element(dst, receiver, key);
                Instr::Get { dst, name, receiver, key }
            }
            (Some(Builtin::CharAt), 1) => {
                let [receiver, at] = self.regs(operands);
                Instr::CharAt { dst, name, receiver, at }
            }
            (Some(Builtin::ArraySet), 2) => {
                let [receiver, key, src] = self.regs(operands);
                Instr::Set { dst, name, receiver, key, src }
            }
            (Some(Builtin::MapHas), 1) => {
                let [receiver, key] = self.regs(operands);
                Instr::Has { dst, name, receiver, key }
            }
            (Some(Builtin::Push), 1) => {
                let [receiver, src] = self.regs(operands);
                Instr::Push { dst, name, receiver, src }
            }
            (Some(Builtin::Substring), 2) => {
                let [receiver, from, to] = self.regs(operands);
                self.shortcut_to_char(dst, [receiver, from, to]);
                Instr::Substring { dst, name, receiver, from, to }
            }
            (Some(Builtin::ArrayIndexOf), 1) => {
                let [receiver, needle] = self.regs(operands);
                Instr::IndexOf { dst, name, receiver, needle }
            }
            _ => Instr::CallMethod { dst, name, top: TOP, args: self.sources(operands) },
        };
        self.emit(instr);
    }

    /// Puts a shortcut before the last instructions if they only compute `to` as `at + 1`, where they may repeat the
    /// sum that gave `at`.
    fn shortcut_to_char(&mut self, dst: Dst, [text, at, to]: [Reg; 3]) {
        let lines = &self.block.lines;
        let Some((Line { instr: Instr::AddK { dst: sum, left, right: one }, .. }, before)) = lines.split_last() else {
            return;
        };
        let is_temporary = |reg: Reg| self.usage.is_read_once(reg);
        if sum.0 != to || !is_temporary(to) || one.as_int() != Some(1) {
            return;
        }
        let computed = match before {
            _ if *left == at => 1,
            [.., first, second] if is_temporary(*left) && are_same_sum([&first.instr, &second.instr], [at, *left]) => 2,
            _ => return,
        };
        let line =
            Line { instr: Instr::Char { dst, text, at, over: Over(computed as u32 + 1) }, pos: self.pos, point: 0 };
        self.block.lines.insert(self.block.lines.len() - computed, line);
    }

    /// Puts a shortcut before the last instruction if it only computes `key` as a variable plus or minus a little.
    fn shortcut_to_element(&mut self, dst: Dst, array: Reg, key: Reg) {
        let (sum, at, offset) = match self.block.lines.last().map(|line| &line.instr) {
            Some(Instr::AddK { dst, left, right }) => (dst.0, *left, right.as_int()),
            Some(Instr::SubK { dst, left, right }) => (dst.0, *left, right.as_int().and_then(i64::checked_neg)),
            _ => return,
        };
        if let Some(Ok(offset)) = offset.map(i32::try_from)
            && sum == key
            && self.usage.is_read_once(key)
        {
            let instr = Instr::Element { dst, array, at, over: Over(2), offset };
            self.block.lines.insert(self.block.lines.len() - 1, Line { instr, pos: self.pos, point: 0 });
        }
    }

    pub fn call_parent(&mut self, dst: Dst, name: Symbol, operands: &[Operand]) {
        let boxes = &self.function.program.boxes;
        match self.function.named_box(operands[0]).and_then(|parent| boxes.function(parent, name)) {
            Some(function) => {
                let args = self.sources(&operands[1..]);
                self.emit(Instr::Call { with_me: true, dst, function, top: TOP, args });
            }
            None => self.rare(Rare::CallParent(name), dst, operands),
        }
    }

    pub fn call_name(&mut self, dst: Dst, name: Symbol, operands: &[Operand]) {
        let text = self.text(name);
        match (self.function.meaning(Role::Callee, name), operands) {
            (Meaning::MethodOf(owner), _) => self.call_on_box(dst, owner, self.name(name), operands),
            (Meaning::Function(function), _) => self.call_without_me(dst, function, operands),
            (Meaning::Box(_brand), [value]) => self.assign(dst, *value),
            (Meaning::Box(_brand), _) => self.fail(dst, &wrong_arity(text, 1, operands.len()), None),
            (meaning, _) => {
                if !self.call_outside(dst, text, meaning, operands) {
                    let help = self.suggest(text, Builtin::names(Builtin::functions()));
                    self.fail(dst, &format!("unknown function `{text}`"), help);
                }
            }
        }
    }

    pub fn call_extern(&mut self, dst: Dst, name: Symbol, operands: &[Operand]) {
        let text = self.text(name);
        if !self.call_outside(dst, text, self.function.meaning(Role::Extern, name), operands) {
            let help = did_you_mean(text, Builtin::names(Builtin::functions()));
            self.fail(dst, &format!("`{text}` is not available: the host has not bound it"), help);
        }
    }

    /// Calls what the host has bound to a name, or else what the library has, and says whether there is either.
    pub fn call_outside(&mut self, dst: Dst, text: &str, meaning: Meaning, operands: &[Operand]) -> bool {
        match ((self.bindings)(text), meaning, operands.len()) {
            (Some(binding), ..) => self.rare(Rare::Host(binding), dst, operands),
            (_, Meaning::Builtin(Builtin::NewArray), 0) => {
                self.emit(Instr::MakeArray { dst, elements: Box::default() })
            }
            (_, Meaning::Builtin(Builtin::NewMap), 0) => self.emit(Instr::MakeMap { dst, entries: Box::default() }),
            (_, Meaning::Builtin(builtin), given) => match builtin.check_arity(text, given) {
                Ok(()) => {
                    let args = self.sources(operands);
                    self.emit(Instr::CallBuiltin { builtin, dst, args });
                }
                Err(failure) => self.fail(dst, &failure.message, None),
            },
            (_, Meaning::Constant(kind), 0) => self.emit(Instr::Load { dst, value: Val::plain(kind, 0) }),
            (_, Meaning::Constant(_), given) => self.fail(dst, &wrong_arity(text, 0, given), None),
            _ => return false,
        }
        true
    }

    /// Calls a method on the value that a box's name stands for.
    fn call_on_box(&mut self, dst: Dst, owner: BoxId, name: Symbol, operands: &[Operand]) {
        let program = self.function.program;
        // `fini` does more than run the method.
        let function = program.boxes.function(owner, name).filter(|_| name != known::FINI);
        match (function.filter(|&function| program.function(function).sole_receiver() == Some(owner)), operands) {
            (Some(function), _) => self.call_without_me(dst, function, operands),
            (None, &[value]) if program.boxes[owner].kind == BoxKind::Brand && self.is_unwrap(name) => {
                self.assign(dst, value)
            }
            (None, _) => {
                let receiver = RegOrConst::Constant(self.singleton(owner));
                let args = std::iter::once(receiver).chain(self.sources(operands)).collect();
                self.emit(Instr::CallMethod { dst, name, top: TOP, args });
            }
        }
    }

    fn is_unwrap(&self, name: Symbol) -> bool {
        self.runtime.builtin_method(Kind::Brand, name) == Some(Builtin::Unwrap)
    }

    fn call_without_me(&mut self, dst: Dst, function: FunctionId, operands: &[Operand]) {
        let args = self.sources(operands);
        self.emit(Instr::Call { with_me: false, dst, function, top: TOP, args });
    }
}

/// Whether two instructions in a row put one sum in these two registers.
fn are_same_sum(instrs: [&Instr; 2], results: [Reg; 2]) -> bool {
    let (written, read, is_same) = match instrs {
        [&Instr::Add { dst: first, left, right }, &Instr::Add { dst: second, left: same_left, right: same_right }] => {
            ([first.0, second.0], [left, right], (left, right) == (same_left, same_right))
        }
        [Instr::AddK { dst: first, left, right }, Instr::AddK { dst: second, left: same_left, right: same_right }] => {
            ([first.0, second.0], [*left; 2], left == same_left && right.is_identical(same_right))
        }
        _ => return false,
    };
    is_same && written == results && !read.contains(&results[0])
}
