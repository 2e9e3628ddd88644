//! Takes an instruction that the hot loop has declined to the runtime, which has the full meaning of each.

use super::cache::{Answer, MemberCache, Query};
use super::running::Running;
use super::thread::Thread;
use crate::base::index_of;
use crate::link::{Builtin, Kind};
use crate::runtime::{Failure, HeapVec, Outcome, Resolved, Runtime, RuntimeErrorKind, Val, fail};
use crate::vm::bytecode::{Dst, Label, Operand, Operation, Rare};

/// Where an instruction's result goes.
#[derive(Clone, Copy)]
enum Sink {
    Register(Dst),
    /// It decides a jump.
    Jump {
        when: bool,
        to: Label,
    },
    Nowhere,
}

impl Running<'_> {
    /// Runs the instruction that the hot loop stopped at, or starts the call that it makes.
    pub fn run_slow(&self) -> Outcome<()> {
        self.runtime.meter.poll()?;
        if self.take_samples(None) {
            return Ok(());
        }
        if let Some(tier) = self.tier()
            && let Some((function, header)) = self.with_thread(|thread| thread.code.tick_at(thread.stack.pc))
        {
            return tier.tick(self, function, header);
        }
        let mut args = self.interpreter.operands.take().unwrap_or_else(|| HeapVec::new(&self.runtime.heap));
        let outcome = self.run_on(&mut args);
        args.truncate(0);
        self.interpreter.operands.set(Some(args));
        outcome
    }

    fn run_on(&self, args: &mut HeapVec<Val>) -> Outcome<()> {
        let (operation, sink) = self.with_thread(|thread| decode(thread, args))?;
        let resolved = self.perform(&operation, args)?;
        self.take_samples(None);
        match (resolved, sink) {
            (Resolved::Function(function), Sink::Register(dst)) => return self.enter(function, args, dst),
            (Resolved::Function(_), _) => fail!("malformed program: a call has no result"),
            (Resolved::Value(value), _) => self.with_thread(|Thread { stack, .. }| {
                stack.pc = match sink {
                    Sink::Jump { when, to } if value.as_bool() == Some(when) => to.target(stack.pc),
                    _ => stack.pc + 1,
                };
                if let Sink::Register(dst) = sink {
                    stack.registers[stack.base + dst.0.index()].set(value);
                }
            }),
        }
        Ok(())
    }

    /// If the result is a function, `args` has become its arguments.
    #[inline]
    pub fn perform(&self, operation: &Operation, args: &mut [Val]) -> Outcome<Resolved> {
        // The cache knows nothing of the host.
        let result = match *operation {
            Operation::Rare(Rare::Host(binding)) => self.host.call(self.context(), binding, args),
            Operation::CallMethod(name) if args[0].is(Kind::Host) => self.context().call_host_method(name, args),
            _ => return self.perform_with_cache(operation, args),
        };
        self.runtime.meter.spend_on_bytes(self.runtime.heap.take_large_bytes())?;
        result.map(Resolved::Value)
    }

    fn perform_with_cache(&self, operation: &Operation, args: &mut [Val]) -> Outcome<Resolved> {
        let builtin = self.with_thread(|thread| learn(operation, &mut thread.members, self.runtime, args));
        let resolved = match builtin {
            Some(builtin) => self.context().call_builtin(builtin, args).map(Resolved::Value),
            None => self.resolve(operation, args),
        };
        self.runtime.meter.spend_on_bytes(self.runtime.heap.take_large_bytes())?;
        resolved
    }

    #[inline(always)]
    fn resolve(&self, operation: &Operation, args: &mut [Val]) -> Outcome<Resolved> {
        let cx = self.context();
        Ok(Resolved::Value(match *operation {
            Operation::Binary(op) => cx.binary(op, &args[0], &args[1])?,
            Operation::Unary(op) => cx.unary(op, &args[0])?,
            Operation::Compare(op) => cx.compare(op, &args[0], &args[1])?.into(),
            Operation::Truth => cx.truth(&args[0])?.into(),
            Operation::Is(id) => cx.is_type(&args[0], id).into(),
            Operation::CheckBound => cx.check_bound(&args[0]).map(|()| Val::NULL)?,

            Operation::Call { function, with_me } => {
                if let Some(owner) = cx.program().function(function).sole_receiver().filter(|_| !with_me) {
                    cx.wake(&cx.singleton(owner)?)?;
                }
                return Ok(Resolved::Function(function));
            }
            Operation::CallMethod(name) => return cx.resolve_call(name, args),
            Operation::CallValue => match args[0].function() {
                Some(function) => return Ok(Resolved::Function(function)),
                None => fail!("cannot call {}", cx.describe(&args[0])),
            },
            Operation::CallBuiltin(builtin) => cx.call_builtin(builtin, args)?,

            Operation::GetField(name) => return cx.resolve_field(&args[0], name),
            Operation::SetField(name) => cx.set_field(&args[0], name, &args[1]).map(|()| Val::NULL)?,
            Operation::Admit(rule, name) => cx.admit(rule, name, &args[0]).map(|()| Val::NULL)?,
            Operation::Make(class) => cx.instantiate(class, |slot| args.get(slot).cloned())?,
            Operation::With(ref names) => cx.with(&args[0], names.iter().copied().zip(args[1..].iter().cloned()))?,
            Operation::MakeArray => cx.heap.array(args.iter().cloned())?,
            Operation::MakeMap => cx.new_map(args)?,
            Operation::MakeClosure(function) => {
                cx.heap
                    .object(Kind::Function, index_of(function) as u32, args.len() as u32, |slot| args[slot].clone())?
            }
            Operation::Payload(index) => cx.payload(&args[0], index)?,

            Operation::Step => cx.meter.spend(1).map(|()| Val::NULL)?,
            Operation::Try(handler) => {
                self.with_thread(|Thread { stack, .. }| stack.protect(handler.target(stack.pc))).map(|()| Val::NULL)?
            }
            Operation::Rethrow { is_fatal } => match args[0].as_failure() {
                Some(failure) => {
                    return Err(Box::new(Failure { is_fatal: failure.is_fatal || is_fatal, ..failure.clone() }));
                }
                None => Val::NULL,
            },
            Operation::Rare(op) => self.rare(op, args)?,
            Operation::Other(name) => fail!("malformed program: `{name}` cannot run here"),
        }))
    }

    fn rare(&self, op: Rare, args: &mut [Val]) -> Outcome<Val> {
        let cx = self.context();
        match op {
            Rare::Fail => {
                let text = |index| args.get(index).and_then(Val::as_str).map(str::to_owned);
                Err(Failure::script(text(0).unwrap_or_default()).maybe_help(text(1)))
            }
            Rare::NoMatch => cx.no_match(&args[0]),
            Rare::Caught => match self.with_thread(|thread| thread.caught.take()) {
                Some(failure) => Ok(cx.heap.failure(*failure)?),
                None => Ok(Val::NULL),
            },
            Rare::Message => match args[0].as_failure() {
                Some(failure) if failure.is_fatal => Err(Box::new(failure.clone())),
                Some(failure) => {
                    if failure.kind == RuntimeErrorKind::DepthLimit {
                        self.with_thread(|thread| thread.stack.is_overflowing = false);
                    }
                    Ok(cx.heap.string(&failure.message)?)
                }
                None => Ok(Val::NULL),
            },
            Rare::Tag => cx.tag(&args[0]),
            Rare::Cast(id) => cx.cast(&args[0], id),
            Rare::Host(_) => unreachable!("`perform` calls the host"),
            Rare::SetUp => cx.set_up(&args[0]).map(|()| Val::NULL),
            Rare::CallParent(name) => {
                let Some(parent) = args[0].declaration() else { return Err(cx.expected("a box", &args[0])) };
                let resolved = cx.resolve_parent_call(parent, name, &mut args[1..])?;
                cx.finish(resolved, &args[1..])
            }
        }
    }
}

/// Copies the running instruction's operands to `args`. The code may move while its operation runs.
#[inline(always)]
fn decode(thread: &mut Thread, args: &mut HeapVec<Val>) -> Outcome<(Operation, Sink)> {
    let Thread { code, stack, .. } = thread;
    let instr = &code.instrs()[stack.pc];
    let frame = &stack.registers[stack.base..];
    if let Some(site) = code.site(stack.pc) {
        site.was_declined.set(true);
    }
    let mut copied = Ok(());
    instr.for_each_operand(|operand| {
        copied = copied.and(args.push(match operand {
            Operand::Register(register) => frame[register.index()].clone(),
            Operand::Constant(value) => value.clone(),
            Operand::Null => Val::NULL,
        }));
    });
    copied?;
    let sink = match instr.conditional_jump() {
        Some((when, to)) => Sink::Jump { when, to },
        None => instr.result().map_or(Sink::Nowhere, Sink::Register),
    };
    Ok((instr.operation(), sink))
}

/// Tells the cache what an operation asks of its first operand. Gives the built-in that it calls, if the cache knows.
#[inline(always)]
fn learn(operation: &Operation, members: &mut MemberCache, runtime: &Runtime, args: &[Val]) -> Option<Builtin> {
    let mut ask = |query| members.learn(runtime, &args[0], query);
    let answer = match *operation {
        Operation::CallMethod(name) => ask(Query::Call(name)),
        Operation::GetField(name) => ask(Query::Read(name)),
        Operation::SetField(name) => ask(Query::Write(name)),
        Operation::Is(id) => ask(Query::Is(id)),
        Operation::With(ref names) => names.iter().fold(Answer::Unknown, |_, &name| ask(Query::With(name))),
        _ => Answer::Unknown,
    };
    match answer {
        Answer::Builtin(builtin) if builtin.signature().arity.contains(&(args.len() - 1)) => Some(builtin),
        Answer::Delegate(slot, method) => {
            members.learn(runtime, &runtime.heap.slot(&args[0], slot.into()), Query::Call(method));
            None
        }
        _ => None,
    }
}
