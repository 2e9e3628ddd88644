//! Deep input is refused and long input is compiled, both on a thread with a 2 MB stack.

mod support;

use hakoc::limits::MAX_NESTING;
use hakoc::{Code, Compiler, Options};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

fn prints(text: &str) -> String {
    let (output, result) = support::run(&support::compile(text), Default::default());
    assert_eq!(result, Ok(0));
    output.trim_end().to_owned()
}

/// Each way to nest, as what comes before and after the inside.
const NESTINGS: [(&str, &str); 17] = [
    ("(", ")"),
    ("- ", ""),
    ("not ", ""),
    ("[", "]"),
    ("1 + (", ")"),
    ("id(", ")"),
    ("x.min(", ")"),
    ("x[", "]"),
    ("x ? ", " : 0"),
    ("x && (", ")"),
    ("x ?? (", ")"),
    ("%{1 => ", "}"),
    ("{ ", " }"),
    ("if x { ", " }"),
    ("loop i in 0..1 { ", " }"),
    ("{ ", " } catch {} cleanup {}"),
    ("fini {}\n", ""),
];
/// These take up to three levels each.
const HEAVY_NESTINGS: [(&str, &str); 4] =
    [("fn() { ", " }"), ("match x { _ => ", " }"), ("fini { ", " }"), ("0 + { ", " }")];

fn nested((before, after): (&str, &str), depth: usize) -> String {
    format!("function id(x) {{ return x }}\nlocal x = 1;\n{}x{}", before.repeat(depth), after.repeat(depth))
}

#[test]
fn nesting_up_to_the_limit_fits_the_stack_and_past_it_is_refused() {
    on_small_stack(|| {
        for (shape, promised) in
            NESTINGS.map(|shape| (shape, 256)).into_iter().chain(HEAVY_NESTINGS.map(|shape| (shape, 190)))
        {
            let mut depths = (1..=MAX_NESTING as usize).rev().step_by(7);
            let deepest = depths.find(|&depth| support::compiles_or_is_refused(nested(shape, depth).as_bytes(), None));
            assert!(deepest >= Some(promised), "{shape:?} nests only {deepest:?} deep");
            for options in support::every_way() {
                Compiler::new().options(options).compile_str("deep.hako", &nested(shape, deepest.unwrap())).unwrap();
            }
            let errors = Compiler::new().compile_str("deep.hako", &nested(shape, 20_000)).unwrap_err();
            assert_eq!(errors.iter().map(|error| error.code).collect::<Vec<_>>(), [Code::TooDeep], "{shape:?}");
        }
    });
}

#[test]
fn flat_chains_have_no_limit() {
    const LINKS: usize = 20_000;
    on_small_stack(|| {
        let chain = |link: &dyn Fn(usize) -> String| (0..LINKS).map(link).collect::<String>();
        let prelude = "box B { same() { return me }\nvalue = 7 }\nfunction next(n) { return n + 1 }\nlocal x = 19999";
        for (expression, expected) in [
            (format!("0{}", chain(&|_| " + 1".into())), "20000"),
            (format!("new B(){}.value", chain(&|_| ".same()".into())), "7"),
            (format!("new B(){}.value", chain(&|_| "?.same()".into())), "7"),
            (format!("0{}", chain(&|_| " |> next()".into())), "20000"),
            (format!("{}5", chain(&|_| "null ?? ".into())), "5"),
            (format!("{}false", chain(&|k| format!("x == {k} || "))), "true"),
            (format!("{}-1", chain(&|k| format!("x == {k} ? {k} : "))), "19999"),
            (format!("match x {{ {} _ => -1 }}", chain(&|k| format!("{k} => {k}, "))), "19999"),
            (format!("{{ {} {{ x = -1 }}\nx }}", chain(&|k| format!("if x == {k} {{ x = {k} + 1 }} else "))), "20000"),
        ] {
            let text = format!("{prelude}\nprint({expression})");
            assert_eq!(prints(&text), expected);
            assert!(support::compiles_or_is_refused(text.as_bytes(), None));
        }
    });
}

#[test]
fn a_loop_with_very_many_carriers_and_exits_stays_linear_in_size() {
    const COUNT: usize = 2_000;
    let each = |line: &dyn Fn(usize) -> String| (0..COUNT).map(line).collect::<Vec<_>>().join("\n");
    let text = format!(
        "{}\nlocal i = 0\nloop(i < 3) {{\ni += 1\n{}\n}}\nprint(0\n{})",
        each(&|k| format!("local v{k} = 0")),
        each(&|k| format!("v{k} += 1\nif i == {k} {{ continue }}")),
        each(&|k| format!("+ v{k}")),
    );
    assert_eq!(prints(&text), "9");
    let program = Compiler::new().options(Options::default()).compile_str("wide.hako", &text).unwrap();
    assert!(program.mir().to_string().len() < 20 * text.len());
}
