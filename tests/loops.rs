//! What loop analysis and promotion find.

use hakoc::ir::loops::{LoopReport, Pattern, PromotionReport, StepKind, VariableScope};
use hakoc::ir::{BindingId, Op};
use hakoc::{Compiler, Input, Observer, Stages};

struct Watch<F>(F);

impl<F: FnMut(&Stages)> Observer for Watch<F> {
    fn function(&mut self, stages: &Stages) {
        self.0(stages);
    }
}

fn inspect(text: &str, watch: impl FnMut(&Stages)) {
    let checked = Compiler::new().check(&[Input::Text { name: "loops.hako", text }], Some(&mut Watch(watch)));
    checked.unwrap_or_else(|errors| panic!("{errors}"));
}

fn reports(text: &str) -> Vec<LoopReport> {
    let mut reports = Vec::new();
    inspect(text, |stages| reports.extend(stages.loop_reports()));
    reports
}

/// A scanner whose trips start with `ch`, run `body`, and advance.
fn scanner(body: &str) -> String {
    format!(
        "function scan(s, digits, p, n) {{
            loop(p < s.length()) {{
                local ch = s.substring(p, p + 1)
                {body}
                p = p + 1
            }}
            return p + n
        }}"
    )
}

fn promotions(body: &str) -> Vec<String> {
    let conditions = reports(&scanner(body)).remove(0).conditions;
    let results = conditions.into_iter().flat_map(|condition| condition.promotions);
    results
        .map(|result| match result {
            PromotionReport::Promoted { by, variable, carrier } => format!("{by:?}: {variable} -> {carrier}"),
            PromotionReport::CannotPromote { reason, vars, .. } => format!("{reason:?}: {}", vars.join(" ")),
        })
        .collect()
}

#[test]
fn digit_pos_is_promoted_for_every_comparison_but_equality() {
    for op in ["<", "<=", ">", ">=", "!="] {
        let body = format!("local digit_pos = digits.indexOf(ch)\nif digit_pos {op} 0 {{ break }}");
        assert_eq!(promotions(&body), ["DigitPos: digit_pos -> is_digit_pos"], "{op}");
    }
    assert_eq!(promotions("local pos = digits.indexOf(ch)\nif pos == -1 { break }"), ["EqualityOnPosition: pos"]);
}

#[test]
fn digit_pos_needs_index_of_on_a_body_local() {
    assert_eq!(promotions("local pos = s.length()\nif pos < 0 { break }"), ["NotFromScan: pos"]);
    assert_eq!(promotions("local pos = digits.indexOf(\"x\")\nif pos < 0 { break }"), ["NoBodyLocalArgument: pos"]);
    assert_eq!(promotions("local pos = digits.indexOf(s)\nif pos < 0 { break }"), ["NoBodyLocalArgument: pos"]);
}

#[test]
fn digit_pos_edge_cases() {
    let two_calls = "local a = digits.indexOf(ch)\nlocal b = s.indexOf(ch)\nif a < 0 { break }\nn = b";
    assert_eq!(promotions(two_calls), ["DigitPos: a -> a_carrier"]);
    assert_eq!(promotions("local pos = digits.indexOf(ch)\nif pos < 5 { break }"), ["DigitPos: pos -> is_pos"]);
    assert_eq!(promotions("local pos = digits.indexOf(ch, n)\nif 0 > pos { continue }"), ["DigitPos: pos -> is_pos"]);
}

#[test]
fn a_position_that_the_body_uses_gets_an_integer_carrier() {
    let body = "local pos = digits.indexOf(ch)\nif pos < 0 { break }\nif pos > 7 { continue }\nn = n * 8 + pos";
    assert_eq!(promotions(body), ["DigitPos: pos -> pos_carrier"; 2]);
}

#[test]
fn character_tests_are_promoted() {
    assert_eq!(promotions("if ch == \" \" || ch == \"\\t\" { continue }"), ["Trim: ch -> is_ch_match"]);
    assert_eq!(promotions("if ch == \" \" { n = 1 } else { break }"), ["Trim: ch -> is_ch_match"]);
    assert_eq!(
        promotions("local want = digits.substring(p, p + 1)\nif ch != want { break }"),
        ["TwoChars: ch -> is_ch_match"]
    );
    let two_exits = "if ch < \"a\" || ch > \"z\" { break }\nlocal pos = digits.indexOf(ch)\nif pos < 0 { break }";
    assert_eq!(promotions(two_exits), ["Range: ch -> is_ch_match", "DigitPos: pos -> is_pos"]);
}

#[test]
fn the_terms_of_a_mixed_condition_are_promoted_one_by_one() {
    let body = "local done = n > 3\nif ch == \",\" || p > n || done { break }";
    assert_eq!(promotions(body), ["Trim: ch -> is_ch_match", "NotAComparison: done"]);
    assert_eq!(promotions("if ch == digits { break }"), ["NotALiteral: ch"]);
    assert_eq!(promotions("if ch == \"a\" { break }\nprint((ch = \"b\"))"), ["Unstable: ch"]);
}

#[test]
fn a_promoted_test_builds_no_string_on_its_fast_path() {
    let text = scanner("local pos = digits.indexOf(ch)\nif pos < 0 { break }\nn = n + 1");
    let program = Compiler::new().compile_str("scan.hako", &text).unwrap();
    let function = program.functions().next().unwrap();
    let block = function.graph().blocks().find(|block| block.insts.iter().any(|inst| matches!(inst.op, Op::Probe(_))));
    assert!(block.unwrap().insts.iter().all(|inst| !matches!(inst.op, Op::CallMethod(_))));
}

#[test]
fn only_trips_without_effects_are_skipped() {
    let skips = |body: &str| reports(&scanner(body))[0].skips_ahead;
    assert!(skips("if ch != \" \" { break }"));
    assert!(skips("local pos = \"0123\".indexOf(ch)\nif pos < 0 { return p }"));
    assert!(!skips("if ch != \" \" { break }\nn = n + 1"));
    assert!(!skips("local other = digits.substring(p, p + 1)\nif ch != \" \" { break }"));
    assert!(!skips("local pos = digits.indexOf(ch)\nif ch != \" \" { break }"));
}

#[test]
fn lookup_is_direct_then_promoted_and_never_by_name() {
    let text =
        scanner("local is_pos = n\nlocal pos = digits.indexOf(ch)\nif pos < 0 { break }\nif is_pos > 9 { break }");
    let mut found = Vec::new();
    inspect(&text, |stages| {
        let named =
            |name: &str| stages.bindings.iter().find(|(_, binding)| &stages.symbols[binding.name] == name).unwrap().0;
        let describe = |id: BindingId| (stages.bindings.label(id, stages.symbols).to_string(), id == named("is_pos"));
        for (arm, name) in stages.structured.arms.values().zip(["pos", "is_pos"]) {
            let env = stages.loops.condition_env(arm.condition);
            found.extend(["p", name].map(|name| describe(env.lookup(named(name)).unwrap())));
        }
    });
    let label = |name: &str, is_users| (name.to_owned(), is_users);
    assert_eq!(found, [label("p", false), label("is_pos", false), label("p", false), label("is_pos", true)]);
}

#[test]
fn describing_loops_leaves_the_mir_as_it_is() {
    let input = Input::Text { name: "loops.hako", text: include_str!("programs/promotion/json_loops.hako") };
    let mir = |observer: Option<&mut dyn Observer>| {
        let program = Compiler::new().compile(input, observer).unwrap();
        program.functions().map(|function| format!("{:?}", function.graph())).collect::<Vec<_>>()
    };
    assert_eq!(mir(None), mir(Some(&mut Watch(|_: &Stages| {}))));
}

#[test]
fn env_holds_only_what_the_loop_carries() {
    let report = &reports(
        "function f(n) {
            local i = 0  local sum = 0  local dead = 0  local last = 0
            loop(i < n) { local step = 2  sum = sum + step  dead = i  last = i  i = i + 1  if step > n { break } }
            return last
        }",
    )[0];
    assert_eq!(report.env, ["sum", "last", "i"]);
    assert_eq!(report.exit_values, ["last"]);
    let variables = report.conditions.iter().flat_map(|condition| &condition.variables);
    let scopes: Vec<_> = variables.map(|read| (read.name.as_str(), read.scope)).collect();
    use VariableScope::*;
    assert_eq!(scopes, [("i", LoopParam), ("n", OuterLocal), ("step", LoopBodyLocal), ("n", OuterLocal)]);
}

#[test]
fn patterns_and_schedules_follow_the_code() {
    use {Pattern::*, StepKind::*};
    let shape = |body: &str| {
        let report = reports(&scanner(body)).remove(0);
        (report.patterns, report.schedule.iter().map(|step| step.kind).collect::<Vec<_>>())
    };
    assert_eq!(shape("print(ch)"), (vec![P1], vec![HeaderCond, BodyInit, Updates, Tail]));
    assert_eq!(
        shape("n = n + 1\nif n > 9 { break }"),
        (vec![P2], vec![HeaderCond, BodyInit, Updates, BreakCheck, Tail])
    );
    assert_eq!(
        shape("if ch == \"a\" { n = n + 1 }"),
        (vec![P3], vec![HeaderCond, BodyInit, IfCond, ThenUpdates, Tail])
    );
    let all = "if ch == \" \" { p = p + 1\ncontinue }\nif n > 9 { break }\nif p > 2 { n = n + p }";
    assert_eq!(
        shape(all),
        (vec![P2, P3, P4], vec![HeaderCond, BodyInit, ContinueCheck, BreakCheck, IfCond, ThenUpdates, Tail])
    );
}

#[test]
fn the_loops_of_a_json_parser_are_p4_and_promoted() {
    let reports = reports(include_str!("programs/promotion/json_loops.hako"));
    assert_eq!(reports.len(), 4);
    for report in reports {
        let results: Vec<_> = report.conditions.iter().flat_map(|condition| &condition.promotions).collect();
        assert!(report.patterns.contains(&Pattern::P4) && report.env.len() >= 2, "{}", report.render(false));
        assert!(results.len() >= 2 && results.iter().all(|result| matches!(result, PromotionReport::Promoted { .. })));
    }
}
