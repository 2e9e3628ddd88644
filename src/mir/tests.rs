//! The promotion table decides which values the branches of MIR test.

use bumpalo::Bump;

use crate::base::Interner;
use crate::joinir::loops::{self, LoopAnalysis};
use crate::joinir::normalized::{Continuations, normalize};
use crate::joinir::structured::{self, BuildBuffers, Requirements, Structured};
use crate::joinir::{GraphPools, Op, Terminator};
use crate::resolve::{Bindings, Resolver};
use crate::syntax::{Chunk, ParseBuffers, Parser};

/// The first function of a text, up to promotion.
fn promoted(text: &str) -> (Structured, LoopAnalysis) {
    let mut buffers = ParseBuffers::default();
    let mut symbols = Interner::default();
    let mut declarations = Vec::new();
    let mut problems = Vec::new();
    let mut parser = Parser::new(text, Chunk::WHOLE, &mut buffers, &mut symbols, &mut declarations, &mut problems);
    let parsed = parser.next_function().expect("a function without errors");
    let ast = parsed.ast;
    let symbols = parsed.symbols;
    let bindings = &mut Bindings::default();
    let scratch = &Bump::new();
    Resolver::default().resolve(ast, symbols, bindings, parsed.problems);

    let mut buffers = BuildBuffers::default();
    let mut function = Structured::default();
    let mut loops = LoopAnalysis::default();
    buffers.start(parsed.root, bindings, &mut function);
    let inputs = structured::Inputs { ast, bindings, symbols, requirements: &mut Requirements::default(), scratch };
    structured::build(inputs, &mut buffers, &mut function);
    let context =
        loops::Context { function: &mut function, bindings, symbols, scratch, promote: true, describe: false };
    loops::analyze(context, &mut loops);
    (function, loops)
}

/// For each probe, whether some branch tests its result.
fn probes_are_tested(function: &Structured, loops: &LoopAnalysis) -> Vec<bool> {
    let mut continuations = Continuations::default();
    let mut mir = GraphPools::default();
    assert!(normalize(function, loops, &Bump::new(), &mut continuations, &mut mir).is_ok());
    super::append(continuations.without_code(), &mut mir);
    let graph = mir.graph();
    let blocks: Vec<_> = graph.blocks().collect();

    // The carrier is the parameter of the block in which the probe and its fallback meet.
    let is_tested = |probe| {
        blocks.iter().any(|block| match block.tail {
            Terminator::Jump(target, arguments) if graph.arguments(arguments) == [probe] => {
                let join = &blocks[target.index()];
                matches!(join.tail, Terminator::Branch { condition, .. } if condition.as_value() == join.params().next())
            }
            _ => false,
        })
    };
    let probes = blocks.iter().flat_map(|block| block.results()).filter(|(_, inst)| matches!(inst.op, Op::Probe(_)));
    probes.map(|(value, _)| is_tested(value.into())).collect()
}

fn scanner(tests: &str) -> String {
    format!("function f(s, p) {{ loop {{ local ch = s.substring(p, p + 1) \n {tests} \n p = p + 2 }} return p }}")
}

#[test]
fn emptying_the_table_changes_the_mir() {
    let (function, mut loops) = promoted(&scanner("local pos = s.indexOf(ch) \n if pos < 0 { break }"));
    assert_eq!(probes_are_tested(&function, &loops), [true]);
    loops.promotions.clear();
    assert_eq!(probes_are_tested(&function, &loops), [false]);
}

#[test]
fn each_test_of_a_variable_reads_its_own_carrier() {
    let (function, loops) = promoted(&scanner(r#"if ch == "a" { break } if ch > "x" { break }"#));
    let [(original, first), (link, second)] = loops.promotions.iter().collect::<Vec<_>>()[..] else {
        panic!("not two carriers: {:?}", loops.promotions);
    };
    assert!(link == first && second != first);
    let conditions = function.arms.values().map(|arm| arm.condition).filter(|test| test.promoted_as.is_some());
    let carriers: Vec<_> = conditions.map(|condition| loops.condition_env(condition).lookup(original)).collect();
    assert_eq!(carriers, [Some(first), Some(second)]);
    assert_eq!(probes_are_tested(&function, &loops), [true, true]);
}
