//! Makes MIR of a decoded function. A register becomes an SSA value if its one assignment dominates its uses,
//! and otherwise a slot.

use rustc_hash::FxHashSet;

use super::code::{Action, Block, Code, Edge, ExitKind, Input, MethodCall, Step, Variable};
use super::declare::Module;
use super::flaw::{Flaw, Site};
use crate::base::{Constant, Interner, Pos, UnaryOp, known};
use crate::formats::mir_json::instruction::CallHint;
use crate::joinir::{
    BlockId, Dominators, GraphBuilder, GraphPools, Inst, LocalId, Op, Operand, Operands, SlotId, Terminator, ValueId,
};

pub(super) fn build<'a>(
    module: &Module<'_>,
    code: &Code<'a>,
    symbols: &mut Interner,
    pools: &mut GraphPools<Terminator>,
) -> Result<(), Flaw<'a>> {
    let mut builder = Builder {
        module,
        symbols,
        graph: GraphBuilder::new(pools),
        homes: find_homes(code)?,
        without_birth: FxHashSet::default(),
        exits: Vec::new(),
    };
    let mut starts = Vec::with_capacity(code.blocks.len());
    for block in &code.blocks {
        starts.push(builder.graph.open());
        if starts.len() == 1 {
            builder.enter(code.params);
        }
        builder.block(block)?;
    }
    for (block, index, target) in builder.exits {
        *target_of(builder.graph.tail(block), index) = starts[target];
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    /// What the one assignment gave, once it is built.
    Operand(Operand),
    Slot,
}

fn find_homes<'a>(code: &Code<'a>) -> Result<Vec<Home>, Flaw<'a>> {
    let mut homes = vec![Home::Operand(Operand::NULL); code.variables.len()];
    // The block of each variable's assignment, and the first step that comes after it.
    let mut assigned = vec![None; homes.len()];
    let mut predecessors = vec![Vec::new(); code.blocks.len()];
    for (place, block) in code.blocks.iter().enumerate() {
        let results = block.steps.iter().zip(1..).filter_map(|(step, next)| Some((step.dst?, next)));
        for (dst, next) in block.phis.iter().map(|phi| (phi.dst, 0)).chain(results) {
            if assigned[dst.index()].replace((place, next)).is_some() {
                homes[dst.index()] = Home::Slot;
            }
        }
        block.exit.edges.iter().for_each(|edge| predecessors[edge.target].push(place));
    }
    let dominators = Dominators::new(&predecessors).expect("the blocks have been ordered");

    for (place, Block { steps, exit, .. }) in code.blocks.iter().enumerate() {
        let mut read = |input: Input, index: usize, site: Site<'a>| {
            let Input::Variable(variable) = input else { return Ok(()) };
            let is_dominated = match (assigned[variable.index()], code.variables[variable.index()]) {
                (Some((home, next)), _) if home == place => next <= index,
                (Some((home, _)), _) => dominators.dominates(BlockId(home as u32), BlockId(place as u32)),
                (None, Some(register)) => return Err(site.flaw(format!("register {register} is never assigned"))),
                (None, None) => false,
            };
            if !is_dominated {
                homes[variable.index()] = Home::Slot;
            }
            Ok(())
        };
        for (index, step) in steps.iter().enumerate() {
            step.inputs.iter().try_for_each(|&input| read(input, index, step.site))?;
        }
        if let ExitKind::Branch(input) | ExitKind::Return(input) = exit.kind {
            read(input, steps.len(), exit.site)?;
        }
        for edge in &exit.edges {
            let mut inputs = edge.arguments.iter().zip(&code.blocks[edge.target].phis);
            inputs.try_for_each(|(&argument, phi)| read(Input::Variable(argument), steps.len(), phi.site))?;
        }
    }
    Ok(homes)
}

struct Builder<'m> {
    module: &'m Module<'m>,
    symbols: &'m mut Interner,
    graph: GraphBuilder<'m, Terminator>,
    homes: Vec<Home>,
    /// The new boxes that have no `birth`. Hakorune's files call it all the same.
    without_birth: FxHashSet<ValueId>,
    /// Edges to fill in: their block, which of its edges they are, and the decoded block that they lead to.
    exits: Vec<(BlockId, usize, usize)>,
}

impl Builder<'_> {
    fn enter(&mut self, params: usize) {
        for _ in 0..params {
            self.graph.param();
        }
        for variable in 0..self.homes.len() as u32 {
            self.assign(Variable(variable), Operand::NULL);
        }
    }

    fn block<'a>(&mut self, Block { phis, steps, exit, .. }: &Block<'a>) -> Result<(), Flaw<'a>> {
        let params: Vec<_> = phis.iter().map(|_| self.graph.param()).collect();
        phis.iter().zip(params).for_each(|(phi, param)| self.assign(phi.dst, param.into()));
        for step in steps {
            let result = self.step(step).map_err(|message| step.site.flaw(message))?;
            if let Some(dst) = step.dst {
                self.assign(dst, result);
            }
        }
        let tail = match exit.kind {
            ExitKind::Jump => {
                self.jump(&exit.edges[0]);
                return Ok(());
            }
            ExitKind::Branch(condition) => branch(self.operand(condition), BlockId::PENDING, BlockId::PENDING),
            ExitKind::Try => Terminator::Try { body: BlockId::PENDING, handler: BlockId::PENDING },
            ExitKind::Return(result) => Terminator::Return(self.operand(result)),
        };
        let block = self.graph.close(tail);
        for (index, edge) in exit.edges.iter().enumerate() {
            if edge.arguments.is_empty() {
                self.exits.push((block, index, edge.target));
                continue;
            }
            // Only a jump has arguments, so the edge gets a block of its own.
            let between = self.graph.open();
            self.jump(edge);
            *target_of(self.graph.tail(block), index) = between;
        }
        Ok(())
    }

    fn jump(&mut self, edge: &Edge) {
        let arguments: Vec<_> =
            edge.arguments.iter().map(|&argument| self.operand(Input::Variable(argument))).collect();
        let arguments = Operands::new(arguments.into_iter(), &mut self.graph.pools.spilled);
        let block = self.graph.close(Terminator::Jump(BlockId::PENDING, arguments));
        self.exits.push((block, 0, edge.target));
    }

    fn step(&mut self, step: &Step<'_>) -> Result<Operand, String> {
        let mut operands: Vec<_> = step.inputs.iter().map(|&input| self.operand(input)).collect();
        Ok(match step.action {
            Action::Op(Op::Copy) => operands[0],
            Action::Op(op @ (Op::Hold(_) | Op::Release(_))) => {
                self.graph.note(op, operands[0]);
                Operand::NULL
            }
            Action::Op(op) => self.emit(op, &operands),
            Action::Select => self.select(operands[0], operands[1], operands[2]),
            Action::Method(call) => self.method(call, operands),
            Action::CallRegister => match operands[0].as_constant().and_then(Constant::as_string) {
                Some(name) => {
                    let name = self.symbols[name].to_owned();
                    let (op, receiver) = self.module.global_call(&name, operands.len() - 1, self.symbols)?;
                    operands.splice(..1, receiver.map(Operand::from));
                    self.emit(op, &operands)
                }
                None => self.emit(Op::CallValue, &operands),
            },
            Action::Keep => self.emit(Op::Copy, &operands),
        })
    }

    fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        if (then, otherwise) == (Constant::FALSE.into(), Constant::TRUE.into()) {
            return self.emit(Op::Unary(UnaryOp::Not), &[condition]);
        }
        let [first, second, join] = [1, 2, 3].map(|offset| BlockId(self.graph.current().0 + offset));
        self.graph.close(branch(condition, first, second));
        for value in [then, otherwise] {
            self.graph.open();
            self.graph.close(Terminator::Jump(join, Operands::one(value)));
        }
        self.graph.open();
        self.graph.param().into()
    }

    fn method(&mut self, MethodCall { name, hint, is_builtin }: MethodCall, mut operands: Vec<Operand>) -> Operand {
        let is_foreign = self.module.is_foreign;
        let text = &self.symbols[name];
        if is_builtin && repeats_receiver(text, &operands) {
            operands.remove(1);
        }
        let is_made = operands[0].as_value().is_some_and(|receiver| self.without_birth.contains(&receiver));
        let has_birth = || !is_made && !is_builtin && self.module.methods.contains(&(text, operands.len() - 1));
        let field = operands.get(1).and_then(|name| name.as_constant()?.as_string());
        let field = field.filter(|_| is_foreign || hint == Some(CallHint::Field));
        let is_index = hint == Some(CallHint::Index);
        match (text, &operands[..], field) {
            _ if name == known::BIRTH && is_foreign && !has_birth() => Operand::NULL,
            ("getField", &[object, _], Some(field)) => self.emit(Op::GetField(field), &[object]),
            ("setField", &[object, _, value], Some(field)) => self.emit(Op::SetField(field), &[object, value]),
            ("get", [_, _], _) if is_index => self.emit(Op::GetIndex, &operands),
            ("set", [_, _, _], _) if is_index => self.emit(Op::SetIndex, &operands),
            _ => self.emit(Op::CallMethod(name), &operands),
        }
    }

    fn emit(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let operands = Operands::new(operands.iter().copied(), &mut self.graph.pools.spilled);
        let value = self.graph.push(Inst { op, operands }, Pos::default());
        if let Op::New(name) | Op::Allocate(name) = op
            && !self.module.with_birth.contains(&self.symbols[name])
        {
            self.without_birth.insert(value);
        }
        value.into()
    }

    fn operand(&mut self, input: Input) -> Operand {
        match input {
            Input::Fixed(operand) => operand,
            Input::Variable(variable) => match self.homes[variable.index()] {
                Home::Operand(operand) => operand,
                Home::Slot => self.emit(Op::LoadSlot(SlotId(variable.0)), &[]),
            },
        }
    }

    fn assign(&mut self, variable: Variable, value: Operand) {
        match &mut self.homes[variable.index()] {
            Home::Operand(operand) => *operand = value,
            Home::Slot => {
                self.emit(Op::StoreSlot(SlotId(variable.0)), &[value]);
                if self.module.slots_hold {
                    self.graph.note(Op::Hold(LocalId(variable.0)), value);
                }
            }
        }
    }
}

fn branch(condition: Operand, then: BlockId, otherwise: BlockId) -> Terminator {
    Terminator::Branch { condition, then, otherwise, pos: Pos::default() }
}

fn target_of(tail: &mut Terminator, edge: usize) -> &mut BlockId {
    match (tail, edge) {
        (Terminator::Jump(target, _), _)
        | (Terminator::Branch { then: target, .. } | Terminator::Try { body: target, .. }, 0)
        | (Terminator::Branch { otherwise: target, .. } | Terminator::Try { handler: target, .. }, _) => target,
        (Terminator::Return(_), _) => unreachable!("a return has no edges"),
    }
}

/// Hakorune's writer gives a built-in receiver again as the first argument. The same value is a true argument
/// if the method could not do without it.
fn repeats_receiver(method: &str, operands: &[Operand]) -> bool {
    let needed = match method {
        "set" | "insert" | "replace" => 2,
        "push" | "contains" | "indexOf" | "lastIndexOf" | "startsWith" | "endsWith" | "concat" | "equals" | "split" => {
            1
        }
        _ => 0,
    };
    operands.len() > needed + 1 && operands[0] == operands[1]
}
