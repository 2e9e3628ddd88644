//! The hot loop. It runs the common case of each instruction, and stops at the first that needs more.
//!
//! It reads registers and follows jumps without bounds checks. That is sound because the verifier has checked each
//! function's registers against its frame and its jumps against its code, every frame that has started fits in the
//! stack, and neither the code nor the stack moves while the loop runs.

#![allow(unsafe_code, reason = "checking each register and jump makes the workloads 9% slower in the mean")]

use super::cache::{Access, Answer};
use super::{Frame, Handler, Machine};
use crate::base::{BinaryOp, CompareOp, index_of};
use crate::vm::bytecode::{Dst, Instr, Label, Reg, Source};
use crate::vm::library::quick;
use crate::vm::operators::{compare, equal, on_floats, truth, unary};
use crate::vm::probe;
use crate::vm::value::{Kind, Val};

/// The start of a frame. Its methods take only registers that lie in the frame.
#[derive(Clone, Copy)]
struct Registers(*mut Val);

impl Registers {
    /// The reference must not be used after the register is next written.
    #[inline(always)]
    unsafe fn get<'a>(self, reg: Reg) -> &'a Val {
        // SAFETY: the register lies in the frame.
        unsafe { &*self.0.byte_add(reg.bytes()) }
    }

    #[inline(always)]
    unsafe fn read(self, source: &Source) -> &Val {
        match source {
            // SAFETY: as for `get`.
            Source::Reg(reg) => unsafe { self.get(*reg) },
            Source::Constant(value) => value,
        }
    }

    #[inline(always)]
    unsafe fn set(self, dst: Dst, value: Val) {
        // SAFETY: the register lies in the frame.
        unsafe { (*self.0.byte_add(dst.0.bytes())).set(value) }
    }

    #[inline(always)]
    unsafe fn update(self, dst: Dst, value: Val) {
        // SAFETY: the register lies in the frame.
        unsafe { (*self.0.byte_add(dst.0.bytes())).update(value) }
    }

    #[inline(always)]
    unsafe fn take(self, reg: Reg) -> Val {
        // SAFETY: the register lies in the frame.
        unsafe { (*self.0.byte_add(reg.bytes())).replace(Val::NULL) }
    }
}

impl Machine<'_> {
    /// Runs from `self.pc`, and leaves there the first instruction that it cannot finish. That one has had no effect.
    #[inline(never)]
    pub(super) fn run_fast(&mut self) {
        let code = self.code.instrs().as_ptr();
        let stack = self.stack.as_mut_ptr_range();
        let frame_room = self.limits.call_depth.min(self.frames.capacity());
        // SAFETY: see the module's comment. Each instruction computes its result before it writes a register.
        unsafe {
            let mut pc = code.add(self.pc);
            let mut regs = Registers(stack.start.add(self.base));
            let target = |pc: *const Instr, label: &Label| pc.cast::<u64>().offset(label.words()).cast::<Instr>();

            'run: loop {
                macro_rules! or_slow {
                    ($option:expr) => {
                        match $option {
                            Some(value) => value,
                            None => {
                                std::hint::cold_path();
                                break 'run;
                            }
                        }
                    };
                }
                macro_rules! get {
                    ($reg:expr) => {
                        regs.get(*$reg)
                    };
                }
                macro_rules! next {
                    ($($dst:expr, $value:expr)?) => {{
                        $(regs.set(*$dst, $value);)?
                        pc = pc.add(1);
                        continue 'run;
                    }};
                }
                macro_rules! jump {
                    ($label:expr) => {{
                        pc = target(pc, $label);
                        continue 'run;
                    }};
                }
                macro_rules! jump_if {
                    ($holds:expr, $when:expr, $label:expr) => {{
                        if $holds == *$when {
                            // Keeps this a branch, which is predicted, rather than a conditional move, which waits.
                            std::hint::black_box(());
                            jump!($label)
                        }
                        next!()
                    }};
                }
                // Evaluates to nothing unless the operands are two integers or two floats.
                macro_rules! numbers {
                    ($op:expr, $dst:expr, $left:expr, $right:expr) => {
                        if let (Some(left), Some(right)) = ($left.as_int(), $right.as_int()) {
                            regs.update(*$dst, or_slow!($op.on_ints(left, right)).into());
                            next!()
                        } else if let (Some(left), Some(right)) = ($left.as_float(), $right.as_float()) {
                            regs.update(*$dst, or_slow!(on_floats($op, left, right)).into());
                            next!()
                        }
                    };
                }
                macro_rules! arithmetic {
                    ($op:expr, $dst:expr, $left:expr, $right:expr) => {{
                        numbers!($op, $dst, $left, $right);
                        break;
                    }};
                }
                macro_rules! add {
                    ($dst:expr, $left:expr, $right:expr) => {{
                        numbers!(BinaryOp::Add, $dst, $left, $right);
                        std::hint::cold_path();
                        next!($dst, or_slow!(quick::add(&self.world.heap, $left, $right)))
                    }};
                }
                macro_rules! order {
                    ($op:ident, $left:expr, $right:expr, $when:expr, $label:expr) => {
                        jump_if!(or_slow!(compare(CompareOp::$op, $left, $right)), $when, $label)
                    };
                }
                macro_rules! repeat {
                    ($inclusive:expr, $counter:expr, $step:expr, $limit:expr, $label:expr) => {{
                        if let (Some(count), Some(limit)) = (get!($counter).as_int(), $limit.as_int()) {
                            let count = count.wrapping_add(i64::from(*$step));
                            if count < limit || (*$inclusive && count == limit) {
                                regs.update(Dst(*$counter), count.into());
                                jump!($label)
                            }
                        }
                        std::hint::cold_path();
                        next!()
                    }};
                }
                // Starts a call, whose parameters from `$first` on are the values that `$args` refers to.
                macro_rules! enter {
                    ($function:expr, $dst:expr, $top:expr, $first:expr, $args:expr) => {{
                        let (entry, args) = (*or_slow!(self.code.entries().get($function)), $args);
                        let callee = regs.0.byte_add($top.0.bytes());
                        let fits =
                            callee.addr() + entry.top.0.bytes() <= stack.end.addr() && self.frames.len() < frame_room;
                        or_slow!((fits && $first + args.len() == entry.params as usize).then_some(()));
                        let mut param = callee.add($first);
                        for arg in args {
                            (*param).set(arg.clone());
                            param = param.add(1);
                        }
                        let base = Reg::new(regs.0.offset_from_unsigned(stack.start));
                        let frame = Frame { resume: pc.offset_from_unsigned(code) as u32 + 1, base, dst: *$dst };
                        std::hint::assert_unchecked(self.frames.len() < self.frames.capacity());
                        self.frames.push(frame);
                        (pc, regs) = (code.add(entry.pc as usize), Registers(callee));
                        continue 'run;
                    }};
                }
                macro_rules! leave {
                    ($value:expr) => {{
                        let frame = or_slow!(self.frames.pop());
                        let value = $value;
                        (pc, regs) =
                            (code.add(frame.resume as usize), Registers(stack.start.byte_add(frame.base.bytes())));
                        regs.set(frame.dst, value);
                        continue 'run;
                    }};
                }
                macro_rules! member {
                    ($object:expr, $name:expr, $access:ident) => {
                        self.members.get($object.shape.get(), *$name, Access::$access)
                    };
                }
                // Gives a built-in method's result, or else evaluates to the call for a box's own method.
                macro_rules! builtin {
                    ($result:expr, $dst:expr, $name:expr, $receiver:expr $(, $arg:expr)*) => {
                        match $result {
                            Some(value) => next!($dst, value),
                            None => {
                                let (mut args, mut len) = ([*$receiver; 3], 0);
                                for arg in [$receiver $(, $arg)*] {
                                    (args[len], len) = (*arg, len + 1);
                                }
                                (member!(or_slow!(get!($receiver).as_object()), $name, Call), $dst, args, len)
                            }
                        }
                    };
                }

                let (answer, dst, args, len) = match &*pc {
                    Instr::Move { dst, src } => next!(dst, get!(src).clone()),
                    Instr::Load { dst, value } => next!(dst, value.clone()),

                    Instr::Add { dst, left, right } => add!(dst, get!(left), get!(right)),
                    Instr::Sub { dst, left, right } => arithmetic!(BinaryOp::Sub, dst, get!(left), get!(right)),
                    Instr::Mul { dst, left, right } => arithmetic!(BinaryOp::Mul, dst, get!(left), get!(right)),
                    Instr::Div { dst, left, right } => arithmetic!(BinaryOp::Div, dst, get!(left), get!(right)),
                    Instr::Rem { dst, left, right } => arithmetic!(BinaryOp::Rem, dst, get!(left), get!(right)),
                    Instr::Bits { op, dst, left, right } => arithmetic!(*op, dst, get!(left), get!(right)),
                    Instr::AddK { dst, left, right } => add!(dst, get!(left), right),
                    Instr::SubK { dst, left, right } => arithmetic!(BinaryOp::Sub, dst, get!(left), right),
                    Instr::MulK { dst, left, right } => arithmetic!(BinaryOp::Mul, dst, get!(left), right),
                    Instr::DivK { dst, left, right } => arithmetic!(BinaryOp::Div, dst, get!(left), right),
                    Instr::RemK { dst, left, right } => arithmetic!(BinaryOp::Rem, dst, get!(left), right),
                    Instr::BitsK { op, dst, left, right } => arithmetic!(*op, dst, get!(left), right),
                    Instr::Unary { op, dst, src } => next!(dst, or_slow!(unary(*op, get!(src)))),
                    Instr::Compare { op, dst, left, right } => {
                        next!(dst, or_slow!(compare(*op, get!(left), get!(right))).into())
                    }

                    Instr::Jump { to } => jump!(to),
                    Instr::If { when, src, to } => jump_if!(or_slow!(truth(get!(src))), when, to),
                    Instr::IfEq { when, left, right, to } => jump_if!(equal(get!(left), get!(right)), when, to),
                    Instr::IfLt { when, left, right, to } => order!(Lt, get!(left), get!(right), when, to),
                    Instr::IfLe { when, left, right, to } => order!(Le, get!(left), get!(right), when, to),
                    Instr::IfEqK { when, left, right, to } => jump_if!(equal(get!(left), right), when, to),
                    Instr::IfLtK { when, left, right, to } => order!(Lt, get!(left), right, when, to),
                    Instr::IfLeK { when, left, right, to } => order!(Le, get!(left), right, when, to),
                    Instr::IfGtK { when, left, right, to } => order!(Gt, get!(left), right, when, to),
                    Instr::IfGeK { when, left, right, to } => order!(Ge, get!(left), right, when, to),
                    Instr::Repeat { inclusive, counter, step, limit, to } => {
                        repeat!(inclusive, counter, step, get!(limit), to)
                    }
                    Instr::RepeatK { inclusive, counter, step, limit, to } => {
                        repeat!(inclusive, counter, step, limit, to)
                    }
                    Instr::IfType { when, src, name, kinds, to } => match get!(src).as_object() {
                        Some(object) => {
                            let Answer::Is(holds) = member!(object, name, Type) else { break };
                            jump_if!(holds, when, to)
                        }
                        None => jump_if!((get!(src).kind().bit() & kinds != 0), when, to),
                    },

                    Instr::Call { with_me, dst, function, top, args } => {
                        enter!(
                            index_of(*function),
                            dst,
                            top,
                            usize::from(!with_me),
                            args.iter().map(|arg| regs.read(arg))
                        )
                    }
                    Instr::CallMethod { dst, name, top, args } => {
                        let object = or_slow!(regs.read(or_slow!(args.first())).as_object());
                        match member!(object, name, Call) {
                            Answer::Function(function) => {
                                enter!(index_of(function), dst, top, 0, args.iter().map(|arg| regs.read(arg)))
                            }
                            Answer::Delegate(slot, method) => {
                                let part = or_slow!(object.slots().get(usize::from(slot))).get();
                                let Answer::Function(function) = member!(or_slow!(part.as_object()), &method, Call)
                                else {
                                    break;
                                };
                                let args = args
                                    .iter()
                                    .enumerate()
                                    .map(|(nth, arg)| if nth == 0 { &part } else { regs.read(arg) });
                                enter!(index_of(function), dst, top, 0, args)
                            }
                            _ => break,
                        }
                    }
                    Instr::CallValue { dst, top, args } => {
                        let function = or_slow!(regs.read(or_slow!(args.first())).as_function());
                        enter!(function.shape.get() as usize, dst, top, 0, args.iter().map(|arg| regs.read(arg)))
                    }
                    Instr::Return { src } => leave!(regs.take(*src)),
                    Instr::ReturnK { value } => leave!(value.clone()),
                    Instr::Release { keep, top } => {
                        let frame = (0..top.0.index()).map(Reg::new);
                        frame.filter(|reg| reg != keep).for_each(|reg| regs.set(Dst(reg), Val::NULL));
                        next!()
                    }
                    Instr::CallBuiltin { .. } | Instr::Halt {} => break,
                    Instr::Step {} => {
                        let is_within = self.world.heap.debt.get() <= self.debt_allowed;
                        self.steps_left = or_slow!(self.steps_left.checked_sub(1).filter(|_| is_within));
                        next!()
                    }
                    Instr::Try { handler } => {
                        let (at, base) = (target(pc, handler), regs.0.offset_from_unsigned(stack.start));
                        self.handlers.push(Handler {
                            pc: at.offset_from_unsigned(code),
                            base,
                            depth: self.frames.len(),
                        });
                        next!()
                    }
                    Instr::Rethrow { src, .. } if get!(src).kind() == Kind::Failure => break,
                    Instr::Rethrow { .. } => next!(),
                    Instr::EndTry {} => {
                        self.handlers.pop();
                        next!()
                    }

                    Instr::Length { dst, name, receiver } => {
                        builtin!(quick::length(get!(receiver)), dst, name, receiver)
                    }
                    Instr::Get { dst, name, receiver, key } => {
                        builtin!(quick::get(get!(receiver), get!(key)), dst, name, receiver, key)
                    }
                    Instr::Set { dst, name, receiver, key, src } => {
                        let result = quick::set(&self.world.heap, get!(receiver), get!(key), get!(src));
                        builtin!(result, dst, name, receiver, key, src)
                    }
                    Instr::Has { dst, name, receiver, key } => {
                        builtin!(quick::has(get!(receiver), get!(key)), dst, name, receiver, key)
                    }
                    Instr::Push { dst, name, receiver, src } => {
                        builtin!(quick::push(&self.world.heap, get!(receiver), get!(src)), dst, name, receiver, src)
                    }
                    Instr::Pop { dst, name, receiver } => builtin!(quick::pop(get!(receiver)), dst, name, receiver),
                    Instr::Substring { dst, name, receiver, from, to } => {
                        let result = quick::substring(&self.world.heap, get!(receiver), get!(from), get!(to));
                        builtin!(result, dst, name, receiver, from, to)
                    }
                    Instr::Char { dst, text, at, over } => {
                        let Some(char) = quick::char(get!(text), get!(at)) else { next!() };
                        pc = pc.add(over.0 as usize);
                        next!(dst, char)
                    }
                    Instr::IndexOf { dst, name, receiver, needle } => {
                        builtin!(quick::index_of(get!(receiver), get!(needle)), dst, name, receiver, needle)
                    }

                    Instr::GetField { dst, name, object: receiver, cache } => {
                        let object = or_slow!(get!(receiver).as_object());
                        let (shape, slot) = cache.0.get();
                        if object.shape.get() == shape {
                            next!(dst, or_slow!(object.slots().get(slot as usize)).get())
                        }
                        match member!(object, name, Read) {
                            Answer::Slot(slot) => {
                                cache.0.set((object.shape.get(), slot));
                                continue;
                            }
                            Answer::Once(slot) => {
                                let [value, state] =
                                    or_slow!(object.slots().get(slot as usize..).and_then(<[_]>::first_chunk));
                                next!(dst, or_slow!((state.get().as_bool() == Some(true)).then(|| value.get())))
                            }
                            answer => (answer, dst, [*receiver; 3], 1),
                        }
                    }
                    Instr::SetField { name, object, src, cache } => {
                        let object = or_slow!(get!(object).as_object());
                        let (shape, slot) = cache.0.get();
                        if object.shape.get() == shape {
                            or_slow!(object.slots().get(slot as usize)).replace(get!(src).clone());
                            next!()
                        }
                        let Answer::Slot(slot) = member!(object, name, Write) else { break };
                        cache.0.set((object.shape.get(), slot));
                        continue;
                    }
                    Instr::InitField { object, slot, src } => {
                        or_slow!(or_slow!(get!(object).as_object()).slots().get(*slot as usize))
                            .replace(get!(src).clone());
                        next!()
                    }
                    Instr::Make { strict, dst, class, fields } => {
                        if *strict && fields.iter().any(|(_, source)| regs.read(source).is_null()) {
                            break;
                        }
                        let made = self.world.instantiate(*class, self.world.built(*class));
                        let slots = or_slow!(made.as_object()).slots();
                        for (slot, source) in fields {
                            slots[*slot as usize].replace(regs.read(source).clone());
                        }
                        next!(dst, made)
                    }
                    Instr::With { dst, record, fields } => {
                        let record = or_slow!(
                            get!(record)
                                .as_object()
                                .filter(|_| get!(record).kind() == Kind::Record && !fields.is_empty())
                        );
                        let old = record.slots();
                        let made =
                            self.world.heap.object(Kind::Record, record.shape.get(), old.len(), |slot| old[slot].get());
                        let slots = or_slow!(made.as_object()).slots();
                        for (name, source) in fields {
                            let Answer::Slot(slot) = member!(record, name, With) else { break 'run };
                            slots[slot as usize].replace(regs.read(source).clone());
                        }
                        next!(dst, made)
                    }
                    Instr::MakeArray { dst, elements } => {
                        next!(
                            dst,
                            self.world.heap.array(elements.iter().map(|source| regs.read(source).clone()).collect())
                        )
                    }
                    Instr::MakeMap { dst, entries } => {
                        let entries =
                            entries.as_chunks().0.iter().map(move |[key, value]| (regs.read(key), regs.read(value)));
                        next!(dst, or_slow!(quick::map(&self.world.heap, entries)))
                    }
                    Instr::MakeClosure { dst, function, captures } => {
                        let capture = |index| regs.read(&captures[index]).clone();
                        next!(
                            dst,
                            self.world.heap.object(Kind::Function, index_of(*function) as u32, captures.len(), capture)
                        )
                    }
                    Instr::Capture { dst, closure, index } => {
                        next!(dst, or_slow!(or_slow!(get!(closure).as_function()).slots().get(*index as usize)).get())
                    }
                    Instr::Payload { dst, src, index } => match get!(src).as_object() {
                        Some(variant) if get!(src).kind() == Kind::Variant => {
                            next!(dst, or_slow!(variant.slots().get(*index as usize)).get())
                        }
                        _ => next!(dst, get!(src).clone()),
                    },

                    Instr::Probe { probe, dst, args } => {
                        next!(
                            dst,
                            probe::run(*probe, move |index| Some(regs.read(args.get(index)?))).unwrap_or_default()
                        )
                    }
                    Instr::IfProbe { probe, yes, no, args } => {
                        match probe::run(*probe, move |index| Some(regs.read(args.get(index)?)))
                            .and_then(|result| result.as_bool())
                        {
                            Some(true) => jump!(yes),
                            Some(false) => jump!(no),
                            None => next!(),
                        }
                    }
                    Instr::IfChar { text, table, yes, no } => match probe::char_at(get!(text), regs.read(&table.index))
                    {
                        Some(char) if table.results[usize::from(char)] != 0 => {
                            std::hint::black_box(());
                            jump!(yes)
                        }
                        Some(_) => jump!(no),
                        None => next!(),
                    },
                    Instr::FindChar { dst, text, table, found } => {
                        let Some(char) = probe::char_at(get!(text), regs.read(&table.index)) else {
                            next!(dst, Val::NULL)
                        };
                        regs.set(*dst, i64::from(table.results[usize::from(char)]).into());
                        jump!(found)
                    }
                    Instr::SkipSet { dst, position, limit, text, table } => {
                        let (position, offset) = (get!(position), regs.read(&table.index));
                        let end = probe::skip_set(position, get!(limit), get!(text), offset, &table.results);
                        next!(dst, end.unwrap_or_else(|| position.clone()))
                    }
                    Instr::SkipSame { dst, args } => {
                        let operand = move |index| Some(regs.read(args.get(index)?));
                        next!(dst, or_slow!(probe::skip_same(operand).or_else(|| operand(0).cloned())))
                    }
                };

                // A box's own method behind a built-in's name, or its computed property.
                let Answer::Function(function) = answer else { break };
                let top = self.code.origin(pc.offset_from_unsigned(code)).top;
                enter!(index_of(function), dst, top, 0, args.iter().take(len).map(|arg| get!(arg)))
            }
            (self.pc, self.base) = (pc.offset_from_unsigned(code), regs.0.offset_from_unsigned(stack.start));
        }
    }
}
