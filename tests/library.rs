//! The edge cases of the built-ins: each gives the right value or an error.

mod support;

use hakoc::{Compiler, Limits, RuntimeErrorKind, Vm};

const PRELUDE: &str = "
    box Plain { }
    record Point { x: i64 }
    enum Shape { Dot, Line(i64, i64), Rect { w: i64 } }
    box Named { toString() { return \"name\" } }
    function sorted(array) { array.sort()  return array }
    box Pair { left  birth(left, right) { me.left = left  me.right = right } }
    function sorted_by(array, order) { array.sort(order)  return array }
    function cycle() { local array = []  array.push(array)  return array }
    function nested(depth) { local array = []  loop i in 0..depth { array = [array] }  return array }
    function toml(text) { local document = new TOMLBox()  document.parse(text)  return document }
    function seeded(seed) { local random = new RandomBox()  random.seed(seed)  return random }
    function keyed(key) { local map = %{}  map[key] = 1  return map.keys() }
    local math = new MathBox(), path = new PathBox()
    local nan = math.sqrt(-1), inf = math.exp(1000), min = -9223372036854775808, max = 9223372036854775807
";

/// Each expression gives the text beside it, or fails with the message after a `!`, however it is compiled.
fn check(cases: &[(&str, &str)]) {
    let line =
        |(expression, _): &(_, _)| format!("{{ print({expression}) }} catch (error) {{ print(\"!\" + error) }}\n");
    let (output, result) =
        support::behaviour("library.hako", &(PRELUDE.to_owned() + &String::from_iter(cases.iter().map(line))));
    assert_eq!((result, output.lines().count()), (Ok(0), cases.len()));
    let wrong: Vec<_> = cases.iter().zip(output.lines()).filter(|((_, expected), found)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn numbers() {
    check(&[
        ("[max + 1 == min, min / -1 == min, min % -1, -7 / 2, -7 % 2]", "[true, true, 0, -3, -1]"),
        ("[math.round(2.5), math.round(-2.5), math.round(0.49999999999999994)]", "[3, -3, 0]"),
        ("[math.floor(-0.5), math.ceil(-0.5), (-1.9).toInteger(), math.floor(max) == max]", "[-1, 0, -1, true]"),
        ("min.toFloat().toInteger() == min", "true"),
        ("max.toFloat().toInteger()", "!cannot make a 64-bit integer of 9.223372036854776e18"),
        ("math.round(nan)", "!cannot make a 64-bit integer of NaN"),
        ("math.floor(-inf)", "!cannot make a 64-bit integer of -inf"),
        ("math.abs(min)", "!the absolute value of -9223372036854775808 is no 64-bit integer"),
        ("[math.min(nan, 1), math.min(1, nan), math.max(nan, 1), math.max(1, nan)]", "[NaN, NaN, NaN, NaN]"),
        ("[math.min(0.0, -0.0), math.min(-0.0, 0.0), math.max(0.0, -0.0), math.max(-0.0, 0.0)]", "[-0, -0, 0, 0]"),
        ("[math.min(max, max.toFloat()) == max, max == max.toFloat(), 1 == 1.0]", "[true, false, true]"),
        ("[math.pow(0, 0), math.pow(nan, 0), math.log(0), math.log(-1)]", "[1, 1, -inf, NaN]"),
        ("[nan == nan, Option::Some(nan) == Option::Some(nan), [nan].contains(nan)]", "[false, false, false]"),
        ("math.max(1, \"2\")", "!expected a number, found a `StringBox`"),
        ("new IntegerBox(\"1\")", "!expected an `IntegerBox`, found a `StringBox`"),
    ]);
}

#[test]
fn strings() {
    check(&[
        (
            "['añb'.substring(-5, 2), 'añb'.substring(2, 1), 'añb'.substring(1, max), 'añb'.substring(9)]",
            "[añ, , ñb, ]",
        ),
        ("['añb'.charAt(1), 'añb'.charAt(-1), 'añb'.charAt(3)]", "[ñ, , ]"),
        ("['añb'.indexOf('b'), 'añb'.indexOf('', 3), 'añb'.indexOf('', 4), 'añb'.indexOf('a', -1)]", "[2, 3, -1, 0]"),
        ("['ñañ'.lastIndexOf('ñ'), 'ñañ'.lastIndexOf('ñ', 1), 'ñañ'.lastIndexOf('')]", "[2, 0, 3]"),
        (
            "[',a,'.split(','), 'añ'.split(''), 'a--b'.split('--'), ''.split(',').length()]",
            "[[, a, ], [a, ñ], [a, b], 1]",
        ),
        ("['aaa'.replace('aa', 'b'), 'añ'.replace('', '-'), 'a'.replace('a', 'aa')]", "[ba, -a-ñ-, aa]"),
        ("['straße'.toUpper(), 'ΟΔΟΣ'.toLower()]", "[STRASSE, οδος]"),
        (
            "[' -7 '.toInteger(), '1.5'.toInteger(), ''.toInteger(), '9223372036854775808'.toInteger()]",
            "[-7, void, void, void]",
        ),
        ("['1e3'.toFloat(), '1e999'.toFloat(), '1x'.toFloat()]", "[1000, void, void]"),
        ("'abc'.substring(0.5)", "!expected an integer, found a `FloatBox`"),
        ("'abc'.trim(1)", "!`trim` takes 0 arguments, but got 1"),
    ]);
}

#[test]
fn arrays() {
    check(&[
        ("[[1].get(-1), [1].get(1), [1].remove(1), [1].remove(-1), [].pop()]", "[void, void, void, void, void]"),
        ("[[1, 2, 3].slice(-1, 2), [1, 2, 3].slice(2, 1), [1, 2, 3].slice(1, max)]", "[[1, 2], [], [2, 3]]"),
        ("[[1, 2].indexOf(2.0), [[]].indexOf([]), [Option::Some(1)].indexOf(Option::Some(1))]", "[1, -1, 0]"),
        ("[1].insert(2, 0)", "!index 2 is out of range for an array of length 1"),
        ("[1].set(-1, 0)", "!index -1 is out of range for an array of length 1"),
        ("[1].get(0, 7)", "!`get` takes 1 argument, but got 2"),
        ("sorted(['b', 10, 'B', 2.5, -inf, 'é', 9])", "[-inf, 2.5, 9, 10, B, b, é]"),
        ("[sorted([0.0, -0.0]), sorted([-0.0, 0.0])]", "[[-0, 0], [-0, 0]]"),
        ("sorted([1, nan])", "!cannot sort: NaN has no order"),
        ("sorted([[2], [1]])", "!cannot sort: an `ArrayBox` has no order, as only numbers and strings have"),
        ("sorted([1, null])", "!cannot sort: null has no order, as only numbers and strings have"),
    ]);
}

#[test]
fn maps() {
    let vague = |found| format!("!{found} cannot be a map's key: its text does not tell it from others");
    check(&[
        ("%{'a' => 1}.get('z')", "null"),
        ("%{'a' => 1}.get('z', 7)", "!`get` takes 1 argument, but got 2"),
        (
            "[%{1 => 'a'}.get('1'), %{'1' => 'a'}.get(1), %{'01' => 'a'}.get(1), %{'-0' => 'a'}.get(0)]",
            "[a, a, void, void]",
        ),
        ("[%{9 => 'a', 10 => 'b', -1 => 'c'}.keys(), %{9 => 'a', 10 => 'b'}.values()]", "[[-1, 10, 9], [b, a]]"),
        (
            "[keyed(new Named()), keyed([1, 2]), keyed(Option::Some(1)), keyed(true)]",
            "[[name], [[1, 2]], [Option::Some(1)], [true]]",
        ),
        ("keyed(new Plain())", &vague("a `Plain`")),
        ("keyed([new Plain()])", &vague("a `Plain`")),
        ("%{}.has(%{})", &vague("a `MapBox`")),
    ]);
}

#[test]
fn paths() {
    check(&[
        (
            "[path.dirname(''), path.dirname('/'), path.dirname('a'), path.dirname('/a'), path.dirname('a//b/')]",
            "[., /, ., /, a]",
        ),
        ("[path.basename('/'), path.basename('a/b//'), path.basename('a')]", "[/, b, a]"),
        (
            "[path.extname('a.tar.gz'), path.extname('.profile'), path.extname('a.d/b'), path.extname('..')]",
            "[.gz, , , ]",
        ),
        ("[path.join('a/', 'b'), path.join('a', '/b'), path.join('', 'b')]", "[a/b, /b, b]"),
        (
            "[path.normalize('/../a'), path.normalize('../../a'), path.normalize('a/..'), path.normalize('a//./b/')]",
            "[/a, ../../a, ., a/b]",
        ),
    ]);
}

#[test]
fn methods_of_primitives() {
    check(&[
        (
            "[(42).add(10), (42).multiply(2), (-3).isEven(), true.not(), null.isNull(), ''.isNull()]",
            "[52, 84, false, false, true, false]",
        ),
        (
            "inspect([(3.14159).round(2), (2.5).round(), (7).round(2), (3.1).ceil(), (-3.1).floor()])",
            "[3.14, 3, 7, 4, -4]",
        ),
        (
            "[(2.675).round(2), (1.005).round(2), (0.125).round(2), (-2.5).round(0), (0.1).round(15)]",
            "[2.67, 1, 0.13, -3, 0.1]",
        ),
        ("[inf.round(2), math.pow(10, 300).round(100) == math.pow(10, 300)]", "[inf, true]"),
        (
            "[(1.005).toFixed(1), (2.0).toFixed(3), (5).toFixed(0), max.toFixed(1)]",
            "[1.0, 2.000, 5, 9223372036854775807.0]",
        ),
        ("(1.5).toFixed(101)", "!expected 0 to 100 decimals, found 101"),
        ("['a🦀'.codePointAt(1), 'a'.codePointAt(1), (129408).toChar()]", "[129408, void, 🦀]"),
        ("(55296).toChar()", "!no character has the code point 55296"),
        (
            "['ñ'.repeat(3), ''.repeat(max), 'ñ'.padStart(4, 'éb'), 'a'.padEnd(3) + '|', 'abc'.padStart(-1)]",
            "[ñññ, , ébéñ, a  |, abc]",
        ),
        ("'ab'.repeat(-1)", "!expected an integer of at least 0, found -1"),
        ("'ab'.repeat(max)", "!a string may not be longer than 1073741824 bytes"),
        ("[new ArrayBox(2), new ArrayBox(3, 0)]", "[[void, void], [0, 0, 0]]"),
    ]);
}

#[test]
fn equals_compares_the_fields_of_boxes() {
    check(&[
        ("[new Pair(1, 'a').equals(new Pair(1.0, 'a')), new Pair(1, 2).equals(new Pair(1, 3))]", "[true, false]"),
        (
            "[new Plain().equals(new Plain()), new Plain().equals(new Named()), new Plain().equals(null)]",
            "[true, false, false]",
        ),
        ("[new Pair([], 1).equals(new Pair([], 1)), (1).equals(1), 'a'.equals('a')]", "[false, true, true]"),
    ]);
}

#[test]
fn inspect_shows_structure() {
    check(&[
        (
            "inspect([1, 1.0, '1', null, %{1 => Option::Some(true)}, Option::None])",
            r#"[1, 1.0, "1", null, %{"1" => Option::Some(true)}, Option::None]"#,
        ),
        (
            "inspect([new Pair('\\n', new Named()), new RegexBox('a'), new JSONBox('[1]')])",
            r#"[Pair { left: "\n", right: Named { } }, RegexBox("a"), JSONBox([1])]"#,
        ),
        ("{ local a = new Plain(), b = new Plain()  a.q = 1  inspect([a, b]) }", "[Plain { q: 1 }, Plain { }]"),
        ("inspect([Shape::Rect { w: 1 }, Shape::Line(1, 2)])", "[Shape::Rect { w: 1 }, Shape::Line(1, 2)]"),
        ("inspect(cycle())", "[<cycle>]"),
        ("inspect(nested(20000)).length()", "40002"),
    ]);
}

#[test]
fn sorting_by_a_function() {
    check(&[
        ("sorted_by(['bb', 'a', 'ab', 'c', 'aa'], fn(a, b) { a.length() - b.length() })", "[a, c, bb, ab, aa]"),
        ("sorted_by([1, 3, 2], fn(a, b) { a > b })", "[3, 2, 1]"),
        ("sorted(sorted_by([5, 1, 4, 2, 3, 7, 6], fn(a, b) { math.random() - 0.5 }))", "[1, 2, 3, 4, 5, 6, 7]"),
        (
            "{ local a = [3, 2, 1]  a.sort(fn(x, y) { if x == 1 { panic('no') }  x - y }) catch(e) { 0 }  a }",
            "[3, 2, 1]",
        ),
        (
            "{ local a = [3, 2, 1]  a.sort(fn(x, y) { a.clear()  x - y }) }",
            "!cannot sort: the function changed the array's length",
        ),
        (
            "[2, 1].sort(fn(a, b) { 'x' })",
            "!expected a number or a boolean from the function of `sort`, found a `StringBox`",
        ),
        ("[2, 1].sort(1)", "!expected a function, found an `IntegerBox`"),
    ]);
}

#[test]
fn json() {
    let too_deep = "!cannot make JSON: the value contains itself, or is nested more than 127 deep";
    check(&[
        (r#"new JSONBox('{"b": [1, 2.0, "é"], "1": null}')"#, r#"{"1":null,"b":[1,2.0,"é"]}"#),
        (
            r#"{ local j = new JSONBox('{"a": [1]}')  j.get("a").push(2)  j.set("b", %{"c" => nan}); [j, j.keys(), j.has("z")] }"#,
            r#"[{"a":[1],"b":{"c":null}}, [a, b], false]"#,
        ),
        ("inspect(new JSONBox('[18446744073709551615, -1, true]').toValue())", "[1.8446744073709552e19, -1, true]"),
        ("[new JSONBox('[1]').equals(new JSONBox(' [ 1 ] ')), new JSONBox('[7]').get('0')]", "[true, 7]"),
        ("new JSONBox('[1] x')", "!malformed JSON: trailing characters at line 1 column 5"),
        ("new JSONBox('['.repeat(100000))", "!malformed JSON: recursion limit exceeded at line 1 column 128"),
        ("new JSONBox('['.repeat(127) + ']'.repeat(127)).stringify().length()", "254"),
        ("new JSONBox([Point { x: 1 }, new JSONBox('[2]'), Option::Some(3), Option::None])", r#"[{"x":1},[2],3,null]"#),
        (
            "new JSONBox([Shape::Dot, Shape::Line(1, 2), Shape::Rect { w: 3 }, Result::Ok(4)])",
            r#"["Dot",{"Line":[1,2]},{"Rect":{"w":3}},{"Ok":4}]"#,
        ),
        (
            "[new JsonDocBox().fini(), new RegexBox().fini(), new TOMLBox().fini(), math.fini()]",
            "[void, void, void, void]",
        ),
        ("new JSONBox().set('a', cycle())", too_deep),
        ("new JSONBox().set('a', new Plain())", "!cannot make JSON: it has no form for a `Plain`"),
        ("new JSONBox('[]').set('a', 1)", "!cannot set a member: this `JSONBox` holds no object"),
        (
            r#"{ local n = new JsonDocBox().parse('{"a": [{"value": 4}, "s", true]}').root().get("a")
              local all = [n.kind(), n.size(), n.at(0).int(), n.at(1).str(), n.at(2).bool(), n.at(3).kind()]  all }"#,
            "[array, 3, 4, s, true, null]",
        ),
        ("new JsonDocBox().parse('{').error()", "malformed JSON: EOF while parsing an object at line 1 column 1"),
    ]);
}

#[test]
fn toml() {
    check(&[
        (
            r"toml('n = 0x1_0\n[t]\nf = [1_0.5, -inf]\nday = 2024-02-29').toJson()",
            r#"{"n":16,"t":{"day":"2024-02-29","f":[10.5,null]}}"#,
        ),
        (
            "inspect([toml('a.b = [1, \"x\"]').get('a.b.1'), toml('a = 1').get('a.b'), toml('a = 1').get('')])",
            r#"["x", null, %{"a" => 1}]"#,
        ),
        (
            "[new TOMLBox().parse('a = 1'), new TOMLBox().parse('a = '), new TOMLBox().parse('a = ' + '['.repeat(5000))]",
            "[true, false, false]",
        ),
        (r"inspect(toml('[t]\na = inf\nb = [nan]').toValue())", r#"%{"t" => %{"a" => inf, "b" => [NaN]}}"#),
        (
            r#"{ local t = toml('h = { "a.b" = { c = 1 }, "d e" = 2 }')  inspect([t.get('h."a.b".c'), t.get("h.'a.b'.c"), t.get('h.a.b'), t.get('h.d e')]) }"#,
            "[1, 1, null, 2]",
        ),
        (r"toml('a = 1\na = 2').error()", "malformed TOML: duplicate key at line 2"),
        ("toml('a = ' + ('{' + 'k.'.repeat(75) + 'k = ').repeat(75) + '1' + '}'.repeat(75)).error() != ''", "true"),
    ]);
}

#[test]
fn regular_expressions() {
    check(&[
        (
            "{ local r = new RegexBox('[0-9]+')  local t = 'ñ12 b3'  inspect([r.test(t), r.find(t), r.find(''), r.findAll(t)]) }",
            r#"[true, "12", null, ["12", "3"]]"#,
        ),
        ("[new RegexBox(', *').split('a, b,c'), new RegexBox(',').split('a,b,c', 2)]", "[[a, b, c], [a, b,c]]"),
        (
            "[new RegexBox('(a)|(b)').captures('b'), new RegexBox('(?<x>.)!').replaceAll('é!b!', '<${x}$1>')]",
            "[[b, void, b], <éé><bb>]",
        ),
        (
            "{ local r = new RegexBox()  local before = r.isMatch('')  r.compile('^$')  inspect([before, r.isMatch(''), r.pattern()]) }",
            r#"[false, true, "^$"]"#,
        ),
        ("new RegexBox('(a*)*b').test('a'.repeat(5000))", "false"),
        ("new RegexBox('(')", "!cannot compile the regular expression: unclosed group"),
        ("new RegexBox('(a{1000}){1000}')", "!cannot compile the regular expression: it is too large"),
        ("new RegexBox('('.repeat(9000) + ')'.repeat(9000)) catch(e) { 'refused' }", "refused"),
        ("new RegexBox('('.repeat(99) + 'a' + ')'.repeat(99)).test('a')", "true"),
        ("new RegexBox('a' + '*'.repeat(30000)) catch(e) { 'refused' }", "refused"),
        ("new RegexBox('a{9000}').test('b'.repeat(200000))", "false"),
    ]);
}

#[test]
fn regular_expressions_match_as_those_of_regex_lite() {
    const ATOMS: [&str; 30] = [
        "a",
        "b",
        "K",
        "é",
        " ",
        ".",
        r"\w",
        r"\W",
        r"\d",
        r"\s",
        r"\S",
        "[a-k]",
        "[^a]",
        r"[^\d\sB]",
        "[[:upper:]]",
        "[Z-é]",
        r"\xE9",
        r"\b",
        r"\B",
        r"\b{start}",
        r"\>",
        "^",
        "$",
        "(?m:^)",
        "(?mR:$)",
        "(?s:.)",
        "(?:(?i)k)",
        "(?-i:a)",
        "(?u:a)",
        "()",
    ];
    fn pattern(random: &mut oorandom::Rand32, depth: u32) -> String {
        let choice = random.rand_range(0..if depth == 0 { 1 } else { 6 });
        let pick = random.rand_u32() as usize;
        let mut part = || pattern(random, depth - 1);
        match choice {
            0 => ATOMS[pick % ATOMS.len()].to_owned(),
            1 | 2 => part() + &part(),
            3 => format!("({}|{})", part(), part()),
            4 => format!("(?:{}){}", part(), ["*", "+", "?", "*?", "+?", "{1,2}"][pick % 6]),
            _ => format!("(?i:{})", part()),
        }
    }

    let source = "function apply(pattern, text) {
        local regex = new RegexBox(pattern)
        return [regex.findAll(text), regex.split(text), regex.captures(text) ?? [], [regex.replace(text, '<$1|$0>')]]
    }";
    let mut vm = Vm::new(&Compiler::new().compile_str("regex.hako", source).unwrap());
    let mut random = oorandom::Rand32::new(1);
    for _ in 0..1500 {
        let pattern = pattern(&mut random, 3);
        let text = "aab Kk\u{212a}é1\r\nÉB_ a";
        let regex = regex_lite::Regex::new(&pattern).unwrap();
        let own = |part: &str| Some(part.to_owned());
        let groups = regex.captures(text).map(|groups| groups.iter().map(|group| own(group?.as_str())).collect());
        let expected: Vec<Vec<_>> = vec![
            regex.find_iter(text).map(|found| own(found.as_str())).collect(),
            regex.split(text).map(own).collect(),
            groups.unwrap_or_default(),
            vec![own(&regex.replace_all(text, "<$1|$0>"))],
        ];
        assert_eq!(vm.invoke("apply", (pattern.as_str(), text)), Ok(expected), "{pattern}");
    }
}

#[test]
fn ordinary_work_fits_ordinary_limits() {
    let limits = Limits { steps: Some(100_000), memory: Some(40 << 20), ..Limits::default() };
    for source in [
        r#"local text = 'ab '.repeat(20000), word = new RegexBox(r"\w+")
        return word.findAll(text).length() == 20000 && word.split(text).length() == 20001 && word.replace(text, '$0') == text"#,
        r#"return !new RegexBox(r"\d+ \S{1,200}").test('no digits '.repeat(60000))"#,
        r#"return new TOMLBox().parse('[[p]]\nname = "package1234"\nv = "1.2.3"\n'.repeat(5000))"#,
        "return new TOMLBox().parse('# ' + '.[{'.repeat(100000))",
    ] {
        assert_eq!(run_in_sandbox(source, limits), Ok(1), "{source}");
    }
}

#[test]
fn an_interrupt_ends_a_long_search_and_a_sleep() {
    for source in ["new RegexBox('a{9000}b').test('a'.repeat(9000000))", "TimeBox.sleep(9000000)"] {
        let mut vm = Vm::new(&Compiler::new().compile_str("slow.hako", source).unwrap());
        let interrupter = vm.interrupter();
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            interrupter.interrupt();
        });
        assert_eq!(vm.run().unwrap_err().kind, RuntimeErrorKind::Interrupted, "{source}");
    }
}

#[test]
fn bytes() {
    check(&[
        (
            "{ local b = new BufferBox()  b.write([1, 2, 3])  b.append(b)  inspect([b.read(4), b.readAll(), b.slice(1, 9), b.read(9)]) }",
            "[[1, 2, 3, 1], [2, 3], BufferBox([3]), [2, 3]]",
        ),
        (
            "{ local b = new BufferBox()  b.writeU16(258)  b.writeF32(0.5)  b.writeU64(max)  inspect([b.readU8(0), b.readF32(2), b.readU64(6) == max]) }",
            "[2, 0.5, true]",
        ),
        ("new BufferBox().writeU8(256)", "!256 does not fit a `u8`"),
        ("new BufferBox().readU32(0)", "!offset 0 is out of range for a 4-byte number in a buffer of length 0"),
        (
            "[EncodingBox.base64Encode('hello'), EncodingBox.hexEncode([0, 255]), EncodingBox.hexDecode('0aFF')]",
            "[aGVsbG8=, 00ff, [10, 255]]",
        ),
        (
            "[EncodingBox.fromUtf8Bytes(new EncodingBox().base64Decode('w7E=')), EncodingBox.toUtf8Bytes('ñ')]",
            "[ñ, [195, 177]]",
        ),
        ("EncodingBox.base64Decode('a!==')", "!malformed Base64: invalid symbol at 1"),
    ]);
}

#[test]
fn times_and_chance() {
    check(&[
        ("TimeBox.format('YYYY-MM-DD HH:mm:ss.SSS', TimeBox.addDays(1, 951696000007))", "2000-02-29 00:00:00.007"),
        ("[TimeBox.format('%j %%', 0), new TimerBox().now() < TimeBox.addDays(1)]", "[001 %, true]"),
        (
            "[TimeBox.parse('1970-01-01T01:00:00.5+01:00'), TimeBox.parse('1970-01-02 00:00:00'), TimeBox.parse('x')]",
            "[500, 86400000, void]",
        ),
        (
            "{ local a = new TimerBox(), b = new TimerBox()  TimeBox.sleep(20)  b.reset()  b.elapsed() + 20 <= a.elapsed() }",
            "true",
        ),
        ("TimeBox.format('%!')", "!the pattern of a time has an unknown `%` specifier"),
        ("TimeBox.format('', max)", "!the time 9223372036854775807 is out of range"),
        (
            "[seeded(1).randString(20) == seeded(1).randString(20), seeded(1).next() == seeded(2).next()]",
            "[true, false]",
        ),
        (
            "[seeded(1).nextInt(1), seeded(1).randInt(4, 4), seeded(1).choice([]), seeded(1).probability(1)]",
            "[0, 4, void, true]",
        ),
        ("[sorted(seeded(1).shuffle([3, 1, 2])), seeded(1).nextFloat(0.5) < 0.5]", "[[1, 2, 3], true]"),
        ("seeded(1).nextInt(0)", "!no integer is at least 0 and below 0"),
    ]);
}

fn run_in_sandbox(source: &str, limits: Limits) -> Result<u8, RuntimeErrorKind> {
    let program = Compiler::new().compile_str("sandboxed.hako", source).unwrap();
    Vm::new(&program).limits(limits).run().map_err(|error| error.kind)
}

#[test]
fn files_by_their_paths_and_by_lines() {
    let folder = tempfile::tempdir().unwrap();
    let source = r#"
        local path = env.args()[0], named = new FileBox(path), file = new FileBox()
        print([named.exists(), named.read(), named.readLine(), named.write("old"), named.write("a\r\n\nb\nc")])
        print([named.exists(), named.readLine(), named.readLine(), named.read().length(), named.readLine()])
        file.open(path, "r+")
        print([file.readLine(), file.write("X"), file.readLine(), file.read(), file.readLine()])
    "#;
    let (program, mut output) = (Compiler::new().compile_str("files.hako", source).unwrap(), Vec::new());
    Vm::new(&program)
        .args([folder.path().join("lines").to_str().unwrap()])
        .grant_files()
        .output(&mut output)
        .run()
        .unwrap();
    assert_eq!(output, b"[false, void, void, 3, 7]\n[true, a, , 7, b]\n[a, 1, b, c, void]\n");

    for call in ["read()", "readLine()", "readBytes()", "write(1)", "writeBytes([1])", "exists()"] {
        let source = format!("new FileBox({:?}).{call}", folder.path().join("denied"));
        assert_eq!(run_in_sandbox(&source, Limits::default()), Err(RuntimeErrorKind::Denied), "{call}");
    }
}

#[test]
fn a_line_that_is_not_text_is_named_and_skipped() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    let run = |program| {
        let mut output = Vec::new();
        Vm::new(&program).args([path.to_str().unwrap()]).grant_files().output(&mut output).run().unwrap();
        String::from_utf8(output).unwrap()
    };
    let source = r#"
        local file = new FileBox(env.args()[0]), bytes = new BufferBox()
        bytes.write("1 GET / 200 1ms\n")  bytes.writeU8(255)  bytes.write("\n2 GET / 200 3ms\n")
        file.write(bytes)
        print(file.read() catch(error) { error })
    "#;
    let problem = "cannot read as text: line 2 is not UTF-8\n";
    assert_eq!(run(Compiler::new().compile_str("bytes.hako", source).unwrap()), problem);
    let summary = run(Compiler::new().compile_file("examples/log_analyser.hako").unwrap());
    assert!(summary.starts_with(&format!("skipped: {problem}")) && summary.contains(" 2 "), "{summary}");
}

#[test]
fn the_library_keeps_within_the_limits() {
    let hoard = |value| format!("local all = []  loop {{ all.push({value}) }}");
    let doubled = "local a = [1]  loop i in 0..60 { a = [a, a] }";
    let greedy = [
        "new ArrayBox(9223372036854775807)".to_owned(),
        "'ab'.padEnd(900000000)".to_owned(),
        "new RandomBox().randString(900000000)".to_owned(),
        "local b = new BufferBox()  b.writeU8(1)  loop { b.append(b) }".to_owned(),
        "new RegexBox('.+').replace('a'.repeat(9000), '$0'.repeat(9000))".to_owned(),
        "new RegexBox('(a)'.repeat(2000))".to_owned(),
        "new TOMLBox().parse('a.b.c = 1\\n'.repeat(90000))".to_owned(),
        format!("{doubled}  inspect(a)"),
        format!("{doubled}  new JSONBox().set('a', a)"),
        hoard("new RegexBox('a{500}')"),
        hoard("new JSONBox('[[1], [2], {}]')"),
    ];
    for source in &greedy {
        let memory = Limits { memory: Some(2 << 20), ..Limits::default() };
        assert_eq!(run_in_sandbox(source, memory), Err(RuntimeErrorKind::MemoryLimit), "{source}");
    }
    let slow = [
        "new ArrayBox(3000).sort(fn(a, b) { 1 })",
        "new RegexBox('.*[^A]|A').findAll('A'.repeat(20000))",
        "TimeBox.sleep(9000000)",
        &greedy[7],
        &greedy[8],
    ];
    for source in slow {
        let steps = Limits { steps: Some(10_000), ..Limits::default() };
        assert_eq!(run_in_sandbox(source, steps), Err(RuntimeErrorKind::StepLimit), "{source}");
    }
}
