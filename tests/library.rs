//! The edge cases of the built-ins: each gives the right value or an error.

mod support;

const PRELUDE: &str = "
    box Plain { }
    box Named { toString() { return \"name\" } }
    function sorted(array) { array.sort()  return array }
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
