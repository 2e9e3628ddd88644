//! The time of a call between Rust and a script, beside mlua with Lua 5.4: `cargo run --release -p hakoc-boundary`.

use std::error::Error;
use std::time::Instant;

use hakoc::{BoxType, Compiler, Handle, HostApi, HostBox, Jit, Scope, Vm};
use mlua::{Function, Lua, UserData, UserDataFields, UserDataMethods};

const CALLS: i64 = 200_000;
const ROUNDS: usize = 15;

const HAKORUNE: &str = r#"
function next(n) { return n + 1 }
function host_function(n) { local sum = 0  loop i in 0..n { sum = add(sum, 1) }  return sum }
function host_string(n) { local sum = 0  loop i in 0..n { sum += length("x") }  return sum }
function host_method(n) { local c = new Counter()  loop i in 0..n { c.add(1) }  return c.total }
function host_property(n) { local c = new Counter(), sum = n  loop i in 0..n { sum += c.total }  return sum }
function host_constructor(n) { loop i in 0..n { local c = new Counter() }  return n }
function callback(n) { return iterate(n, fn(x) { return x + 1 }) }
"#;

const LUA: &str = r#"
local add, length, Counter, iterate = add, length, Counter, iterate
function next(n) return n + 1 end
function host_function(n) local sum = 0  for i = 1, n do sum = add(sum, 1) end  return sum end
function host_string(n) local sum = 0  for i = 1, n do sum = sum + length("x") end  return sum end
function host_method(n) local c = Counter()  for i = 1, n do c:add(1) end  return c.total end
function host_property(n) local c, sum = Counter(), n  for i = 1, n do sum = sum + c.total end  return sum end
function host_constructor(n) for i = 1, n do local c = Counter() end  return n end
function callback(n) return iterate(n, function(x) return x + 1 end) end
"#;

/// The functions that make many calls when they are called once.
const LOOPS: [&str; 6] =
    ["host_function", "host_string", "host_method", "host_property", "host_constructor", "callback"];

/// It has a `Drop`, as most boxes do, so the VM looks for dead ones before each call of the host.
struct Counter(i64);

impl Drop for Counter {
    fn drop(&mut self) {
        std::hint::black_box(self.0);
    }
}

impl HostBox for Counter {
    const NAME: &str = "Counter";
}

impl UserData for Counter {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("total", |_, counter| Ok(counter.0));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("add", |_, counter, n: i64| {
            counter.0 += n;
            Ok(())
        });
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut vms, lua) = ([vm(Jit::Auto)?, vm(Jit::Off)?], lua()?);
    println!("{:18} {:>8} {:>8} {:>8}", "ns for each call", "hakoc", "jit off", "mlua");
    for name in LOOPS {
        let function: Function = lua.globals().get(name)?;
        let ours = vms.each_mut().map(|vm| time(|| vm.invoke(name, (CALLS,)).unwrap()));
        report(name, ours, time(|| function.call(CALLS).unwrap()));
    }

    let function: Function = lua.globals().get("next")?;
    let ours = vms.each_mut().map(|vm| {
        let next = Handle::named(&mut *vm, "next").unwrap();
        time(|| (0..CALLS).fold(0, |n, _| next.call(&mut *vm, (n,)).unwrap()))
    });
    report("script_by_handle", ours, time(|| (0..CALLS).fold(0, |n, _| function.call(n).unwrap())));

    let globals = lua.globals();
    let ours = vms.each_mut().map(|vm| time(|| (0..CALLS).fold(0, |n, _| vm.invoke("next", (n,)).unwrap())));
    let by_name = |n: i64, _| globals.get::<Function>("next").unwrap().call(n).unwrap();
    report("script_by_name", ours, time(|| (0..CALLS).fold(0, by_name)));
    Ok(())
}

fn vm(jit: Jit) -> Result<Vm<'static>, Box<dyn Error>> {
    let counter = BoxType::new()
        .constructor(|| Counter(0))
        .method("add", |counter: &mut Counter, n: i64| counter.0 += n)
        .property("total", |counter: &Counter| counter.0);
    let api = HostApi::new()
        .host_box(counter)
        .function("add", |a: i64, b: i64| a + b)
        .function("length", |text: String| text.len())
        .function("iterate", |scope: &Scope, n: i64, step: Handle| {
            (0..n).try_fold(0_i64, |x, _| step.call(scope, (x,)))
        });
    let program = Compiler::new().host_names(api.names()).compile_str("calls.hako", HAKORUNE)?;
    Ok(Vm::new(&program).host_api(api).jit(jit))
}

fn lua() -> mlua::Result<Lua> {
    let lua = Lua::new();
    let iterate = |_: &Lua, (n, step): (i64, Function)| (0..n).try_fold(0_i64, |x, _| step.call(x));
    lua.globals().set("Counter", lua.create_function(|_, ()| Ok(Counter(0)))?)?;
    lua.globals().set("add", lua.create_function(|_, (a, b): (i64, i64)| Ok(a + b))?)?;
    lua.globals().set("length", lua.create_function(|_, text: String| Ok(text.len()))?)?;
    lua.globals().set("iterate", lua.create_function(iterate)?)?;
    lua.load(LUA).exec()?;
    Ok(lua)
}

/// The nanoseconds of one call, in the best round. A round counts its calls.
fn time(mut round: impl FnMut() -> i64) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        assert_eq!(round(), CALLS);
        start.elapsed().as_secs_f64() * 1e9 / CALLS as f64
    };
    (0..ROUNDS).map(timed).fold(f64::INFINITY, f64::min)
}

fn report(name: &str, [auto, off]: [f64; 2], lua: f64) {
    println!("{name:18} {auto:8.1} {off:8.1} {lua:8.1}");
}
