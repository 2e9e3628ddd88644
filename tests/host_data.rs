//! Records, variants and serde types across the boundary.

mod support;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use hakoc::{Compiler, HostApi, Record, Serde, Value, Vm};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use support::compile;

const DECLARATIONS: &str = "record Point { x: u8, y: i64 }
enum Shape { Dot, Circle(f64), Line(Point, Point), Rect { w: i64, h: i64 } }";
const FUNCTIONS: &str = "function echo(x) { return x }\nfunction text(x) { return \"\" + [x] }";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    y: i64,
    x: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Dot,
    Circle(f64),
    Line(Point, Point),
    Rect { w: i64, h: i64 },
}

const POINT: Point = Point { x: 1, y: 2 };
const SHAPES: [Shape; 4] = [Shape::Dot, Shape::Circle(0.5), Shape::Line(POINT, POINT), Shape::Rect { w: 3, h: 4 }];

fn vm(source: &str) -> Vm<'static> {
    Vm::new(&compile(&format!("{source}\n{FUNCTIONS}")))
}

fn record(name: &str, fields: &[(&str, i64)]) -> Box<Record> {
    let fields = fields.iter().map(|&(name, value)| (name.to_owned(), value.into())).collect();
    Box::new(Record { name: name.to_owned(), fields })
}

fn result_of<T: DeserializeOwned>(expression: &str) -> Result<T, String> {
    let result = vm(&format!("{DECLARATIONS}\nreturn {expression}")).evaluate();
    result.map(|Serde(value)| value).map_err(|error| error.message)
}

#[test]
fn records_and_variants_cross_as_data() {
    let mut vm = vm(&format!("{DECLARATIONS}\nreturn [Point {{ y: 2, x: 1 }}, Option::Some(3), Shape::Dot]"));
    let expected = vec![
        Value::Record(record("Point", &[("x", 1), ("y", 2)])),
        Value::Variant(record("Option::Some", &[("0", 3)])),
        Value::Variant(record("Shape::Dot", &[])),
    ];
    assert_eq!(vm.evaluate(), Ok(expected.clone()));
    assert_eq!(vm.invoke("echo", (expected.clone(),)), Ok(expected));
    assert_eq!(
        vm.invoke::<String>("text", (Serde(SHAPES),)).unwrap(),
        "[[Shape::Dot, Shape::Circle(0.5), Shape::Line(Point { x: 1, y: 2 }, Point { x: 1, y: 2 }), Shape::Rect(3, 4)]]"
    );
}

#[test]
fn data_must_fit_its_declaration() {
    for (value, message) in [
        (Value::Record(record("Point", &[("y", 1)])), "null does not fit the `u8` field `x`"),
        (Value::Variant(record("Shape::Circle", &[])), "`Shape::Circle` needs a value for its field `0`"),
        (Value::Record(record("Point", &[("x", 1), ("y", 1), ("z", 1)])), "`Point` has no field `z`"),
        (Value::Record(record("Point", &[("x", -1), ("y", 1)])), "-1 does not fit the `u8` field `x`"),
        (Value::Variant(record("Shape::Blob", &[])), "the program has no variant `Shape::Blob`"),
    ] {
        assert_eq!(vm(DECLARATIONS).invoke::<()>("echo", (value,)).unwrap_err().message, message);
    }
}

#[test]
fn serde_types_come_back_whether_or_not_the_program_declares_them() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Id(u32);

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Shape(Shape),
        Number(i64),
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        point: Point,
        shape: Option<Shape>,
    }

    fn comes_back<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
        for declarations in [DECLARATIONS, ""] {
            let Serde::<T>(echoed) = vm(declarations).invoke("echo", (Serde(&value),)).unwrap();
            assert_eq!(echoed, value);
        }
    }

    comes_back(SHAPES);
    comes_back((Id(7), 'é', (), Some(true), None::<i8>, 1.5_f32));
    comes_back([Ok(Some(1)), Ok(None), Err("no".to_owned())]);
    comes_back(BTreeMap::from([(-1, vec![POINT]), (7, vec![])]));
    comes_back((SHAPES.map(Either::Shape), Either::Number(1)));
    comes_back(Flat { point: POINT, shape: Some(Shape::Dot) });
    comes_back(serde_json::json!({ "a": [1, 2.5, null, "x"], "b": {} }));
}

#[test]
fn skipped_fields_and_renamed_variants_fit_their_declarations() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum Level {
        VeryLoud,
        Quiet(i64),
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Config {
        levels: Vec<Level>,
        #[serde(skip_serializing_if = "Option::is_none")]
        port: Option<u16>,
    }

    let mut vm = vm("enum Level { VeryLoud, Quiet(i64) }\nrecord Config { levels: Array, port: i64 }");
    let config = Config { levels: vec![Level::VeryLoud, Level::Quiet(1)], port: None };
    let text: String = vm.invoke("text", (Serde(&config),)).unwrap();
    assert_eq!(text, "[Config { levels: [Level::VeryLoud, Level::Quiet(1)], port: void }]");
    assert_eq!(vm.invoke("echo", (Serde(&config),)), Ok(Serde(config)));
}

#[test]
fn the_deepest_values_fit_a_small_stack() {
    let run = || {
        let api = HostApi::new().function("take", |_: Option<Value>| ()).function("echo", |value: Value| value);
        let source = "local array = [], map = %{}, option = 1
            loop i in 0..598 { array = [array]  map = %{ 'a' => map }  option = Option::Some(option) }
            take(Option::Some(array))  take(Option::Some(map))  take(option)  echo(map)
            return map";
        let program = Compiler::new().host_names(api.names()).compile_str("deep.hako", source).unwrap();
        Vm::new(&program).host_api(api).evaluate::<i64>().unwrap_err().message
    };
    for kilobytes in [256, 512, 1200] {
        let thread = std::thread::Builder::new().stack_size(kilobytes << 10).spawn(run).unwrap();
        assert_eq!(thread.join().unwrap(), "expected an integer, found a map");
    }
}

#[test]
fn the_programs_options_are_rusts() {
    let options = "[Option::Some(1), Option::None, null, 2]";
    assert_eq!(result_of(options), Ok([Some(1), None, None, Some(2)]));
    assert_eq!(vm(&format!("return {options}")).evaluate(), Ok(vec![Some(1), None, None, Some(2)]));
}

#[test]
fn an_error_says_where_the_value_does_not_fit() {
    assert_eq!(
        result_of::<Vec<Point>>("[%{ \"x\" => 1, \"y\" => \"2\" }]").unwrap_err(),
        "invalid type: string \"2\", expected i64 (at `0.y`)"
    );
    assert_eq!(result_of::<(u8, u8)>("[1, 2, 3]").unwrap_err(), "expected 2 elements, found 3");
    assert_eq!(result_of::<Shape>("fn() { }").unwrap_err(), "invalid type: a box or a function, expected enum Shape");
    let error = vm("return %{ \"a\" => [1, true] }").evaluate::<HashMap<String, Vec<i64>>>().unwrap_err();
    assert_eq!(error.message, "expected an integer, found a boolean (at `a.1`)");
    assert_eq!(
        Value::from_serde(&[u64::MAX]).unwrap_err().to_string(),
        "18446744073709551615 does not fit `i64` (at `0`)"
    );
    let error = Value::from_serde(&BTreeMap::from([((1, 2), 3)])).unwrap_err();
    assert_eq!(error.to_string(), "expected a string or an integer as a map's key, found an array");
}

#[test]
fn deep_and_cyclic_values_are_errors() {
    #[derive(Debug, Deserialize)]
    struct Endless(#[expect(dead_code, reason = "it is never made")] Option<Box<Endless>>);

    struct Knot<'a>(OnceCell<&'a Knot<'a>>);

    impl Serialize for Knot<'_> {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            self.0.get().serialize(serializer)
        }
    }

    let knot = Knot(OnceCell::new());
    knot.0.get_or_init(|| &knot);
    let deep = (0..1000).fold(Value::Null, |inner, _| vec![inner].into());
    let program = "function knot() { local a = [], v = Option::Some(a)  a.push(v)  return v }
        function deep() { local v = 1  loop i in 0..100000 { v = Option::Some(v) }  return v }";
    for message in [
        Value::from_serde(&knot).unwrap_err().to_string(),
        Value::Int(1).to_serde::<Endless>().unwrap_err().to_string(),
        deep.to_serde::<serde_json::Value>().unwrap_err().to_string(),
        vm(program).invoke::<Value>("knot", ()).unwrap_err().message,
        vm(program).invoke::<Serde<serde_json::Value>>("deep", ()).unwrap_err().message,
    ] {
        assert!(message.contains("contains itself, or is nested more than 600 deep"), "{message}");
    }
}
