//! Selects calls, and binds those whose callee is known.

use super::Line;
use super::select::{Selector, TOP};
use crate::base::known;
use crate::joinir::Operand;
use crate::mir::{BoxId, FunctionId, Global};
use crate::syntax::{BoxKind, FunctionKind};
use crate::vm::bytecode::{Dst, Instr, Over, Reg, Source};
use crate::vm::error::wrong_arity;
use crate::vm::library::{self, internal};
use crate::vm::value::Val;
use crate::vm::world::ME;

impl Selector<'_> {
    pub fn call_method(&mut self, dst: Dst, text: &str, operands: &[Operand]) {
        let name = self.world.names.intern(text);
        // `fini` does more than run the method.
        if let Some(owner) = self.named_box(operands[0]).filter(|_| name != known::FINI)
            && let Some(function) = self.world.class(owner).function(name)
        {
            return self.call_static(dst, owner, function, &operands[1..]);
        }
        let instr = match (text, operands.len() - 1) {
            ("length" | "len" | "size", 0) => Instr::Length { dst, name, receiver: self.reg(operands[0]) },
            ("pop", 0) => Instr::Pop { dst, name, receiver: self.reg(operands[0]) },
            ("get" | "[]", 1) => {
                let [receiver, key] = self.regs(operands);
                Instr::Get { dst, name, receiver, key }
            }
            ("set" | "[]=", 2) => {
                let [receiver, key, src] = self.regs(operands);
                Instr::Set { dst, name, receiver, key, src }
            }
            ("has", 1) => {
                let [receiver, key] = self.regs(operands);
                Instr::Has { dst, name, receiver, key }
            }
            ("push", 1) => {
                let [receiver, src] = self.regs(operands);
                Instr::Push { dst, name, receiver, src }
            }
            ("substring", 2) => {
                let [receiver, from, to] = self.regs(operands);
                self.shortcut_to_char(dst, [receiver, from, to]);
                Instr::Substring { dst, name, receiver, from, to }
            }
            ("indexOf", 1) => {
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
        if sum.0 != to || !is_temporary(to) || one.as_int() != Some(1) || self.function.program.exact_lifetimes {
            return;
        }
        let computed = match before {
            _ if *left == at => 1,
            [.., first, second] if is_temporary(*left) && are_same_sum([&first.instr, &second.instr], [at, *left]) => 2,
            _ => return,
        };
        let line = Line { instr: Instr::Char { dst, text, at, over: Over(computed as u32 + 1) }, pos: self.pos };
        self.block.lines.insert(self.block.lines.len() - computed, line);
    }

    pub fn call_parent(&mut self, dst: Dst, text: &str, operands: &[Operand]) {
        let name = self.world.names.intern(text);
        match self.named_box(operands[0]).and_then(|parent| self.world.class(parent).function(name)) {
            Some(function) => {
                let args = self.sources(&operands[1..]);
                self.emit(Instr::Call { with_me: true, dst, function, top: TOP, args });
            }
            None if matches!((text, operands.len()), ("birth" | "fini", 2)) => self.assign(dst, Operand::NULL),
            None => {
                let parent = operands[0].as_constant().and_then(|parent| parent.as_global());
                let parent = parent.map_or("", |parent| self.text(parent));
                self.fail(dst, &format!("`{parent}` has no method `{text}`"), None);
            }
        }
    }

    pub fn call_name(&mut self, dst: Dst, text: &str, operands: &[Operand]) {
        let (program, name) = (self.function.program, self.world.names.intern(text));
        if let Some(owner) = self.function.def.owner
            && let Some(function) = self.world.class(owner).function(name)
            && (program.boxes[owner].kind == BoxKind::Static
                || program.functions[function].kind == FunctionKind::StaticMethod)
        {
            return self.call_static(dst, owner, function, operands);
        }
        match (self.global(text), operands) {
            (Some(Global::Function(function)), _) => {
                let args = self.sources(operands);
                self.emit(Instr::Call { with_me: false, dst, function, top: TOP, args });
            }
            (Some(Global::Box(id)), _) if program.boxes[id].kind == BoxKind::Brand => match operands {
                [value] => self.assign(dst, *value),
                _ => self.fail(dst, &wrong_arity(text, 1, operands.len()), None),
            },
            _ if self.call_host_or_library(dst, text, operands) => {}
            _ => {
                self.fail(dst, &format!("unknown function `{text}`"), self.suggest(text, library::builtin_functions()))
            }
        }
    }

    pub fn call_extern(&mut self, dst: Dst, text: &str, operands: &[Operand]) {
        if !self.call_host_or_library(dst, text, operands) {
            let help = crate::base::did_you_mean(text, library::function_names());
            self.fail(dst, &format!("`{text}` is not available: the host has not bound it"), help);
        }
    }

    fn call_host_or_library(&mut self, dst: Dst, text: &str, operands: &[Operand]) -> bool {
        if self.call_host(dst, text, operands) {
            return true;
        }
        library::function(text).map(|builtin| self.call_checked(dst, text, builtin, operands)).is_some()
    }

    /// Calls what the host has bound to a name, if it has.
    pub fn call_host(&mut self, dst: Dst, text: &str, operands: &[Operand]) -> bool {
        let binding = self.world.bindings.get(text).copied();
        binding.map(|index| self.call_builtin(dst, &internal::HOST, Some(Val::from(index)), operands)).is_some()
    }

    pub fn call_checked(&mut self, dst: Dst, text: &str, builtin: &'static library::Builtin, operands: &[Operand]) {
        match builtin.check_arity(text, operands.len()) {
            Ok(()) => self.call_builtin(dst, builtin, None, operands),
            Err(failure) => self.fail(dst, &failure.message, None),
        }
    }

    fn call_static(&mut self, dst: Dst, owner: BoxId, function: FunctionId, operands: &[Operand]) {
        let with_me = self.world.constant_me(self.function.program.function(function)).is_none();
        let me = with_me.then(|| Source::Constant(self.world.singleton(owner)));
        let args = me.into_iter().chain(self.sources(operands)).collect();
        self.emit(Instr::Call { with_me, dst, function, top: TOP, args });
    }

    /// The box whose singleton an operand is known to be.
    fn named_box(&self, operand: Operand) -> Option<BoxId> {
        if operand == ME.into() {
            return self.constant_me;
        }
        match self.global(self.text(operand.as_constant()?.as_global()?))? {
            Global::Box(id) => Some(id),
            Global::Function(_) => None,
        }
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
