//! `--lsp`, as a client sees it. In a fixture, `$0` is the cursor.

#![cfg(all(feature = "cli", unix))]

#[path = "support/project.rs"]
mod project;

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use project::Project;
use serde_json::{Value, json};

const TOOLS: &str = "// Small helpers.\nstatic box Tools {\n  // Twice `n`.\n  double(n) { return n * 2 }\n}\n";

struct Client {
    project: Project,
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// The last that were published, by file name.
    diagnostics: BTreeMap<String, Value>,
    version: u32,
}

impl Client {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Project::new(files);
        let mut server = project.command(&["--lsp"]).stderr(Stdio::inherit()).spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let mut client = Self { project, server, input, output, diagnostics: BTreeMap::new(), version: 0 };
        let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
        let answer = client.request("initialize", json!({ "rootUri": client.uri(""), "capabilities": capabilities }));
        assert_eq!(answer.unwrap()["capabilities"]["hoverProvider"], true);
        client
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.project.path(name).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        Message::from(Request::new(1.into(), method.into(), params)).write(&mut self.input).unwrap();
        loop {
            match Message::read(&mut self.output).unwrap().expect("the server is alive") {
                Message::Response(response) => return response.response_result.map_err(|error| error.message),
                Message::Notification(Notification { params, .. }) if params["uri"].is_string() => {
                    self.diagnostics.insert(file_name(&params["uri"]).into(), params["diagnostics"].clone());
                }
                _ => {}
            }
        }
    }

    /// Opens or changes a document, and gives the parameters of a request at its cursor.
    fn edit(&mut self, name: &str, fixture: &str) -> Value {
        let (uri, text) = (self.uri(name), fixture.replace("$0", ""));
        self.version += 1;
        let document = json!({ "uri": uri, "version": self.version, "languageId": "hako", "text": text });
        if self.diagnostics.insert(name.into(), Value::Null).is_none() {
            self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        } else {
            let change = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
            self.notify("textDocument/didChange", change);
        }
        let before = fixture.split("$0").next().unwrap();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({ "line": before.matches('\n').count(), "character": character });
        json!({
            "textDocument": { "uri": uri },
            "position": position,
            "range": { "start": position, "end": position },
            "context": { "includeDeclaration": true },
        })
    }

    fn ask(&mut self, method: &str, fixture: &str) -> Value {
        let params = self.edit("main.hako", fixture);
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    /// The code and the range of each diagnostic of a file.
    fn problems(&mut self, name: &str) -> Vec<String> {
        // The answer comes after all that the server had to say before.
        self.request("unknown", json!({})).unwrap_err();
        let show = |problem: &Value| format!("{} {}", problem["code"].as_str().unwrap(), range(&problem["range"]));
        list(&self.diagnostics[name]).map(show).collect()
    }

    fn rename(&mut self, fixture: &str, name: &str) -> Result<String, String> {
        let mut params = self.edit("main.hako", fixture);
        params["newName"] = name.into();
        let edit = self.request("textDocument/rename", params)?;
        Ok(apply(fixture, &edit["changes"][self.uri("main.hako")]))
    }

    fn labels(&mut self, fixture: &str) -> Vec<String> {
        list(&self.ask("completion", fixture)).map(|item| item["label"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

fn list(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn file_name(uri: &Value) -> &str {
    uri.as_str().unwrap().rsplit('/').next().unwrap()
}

fn range(range: &Value) -> String {
    format!("{}:{}-{}", range["start"]["line"], range["start"]["character"], range["end"]["character"])
}

fn place(location: &Value) -> String {
    format!("{} {}", file_name(&location["uri"]), range(&location["range"]))
}

fn apply(fixture: &str, edits: &Value) -> String {
    let text = fixture.replace("$0", "");
    let offset = |position: &Value| {
        let lines = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
        lines.map(|line| line.encode_utf16().count()).sum::<usize>() + position["character"].as_u64().unwrap() as usize
    };
    let mut units = Vec::from_iter(text.encode_utf16());
    for edit in list(edits).rev() {
        let replaced = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        units.splice(replaced, edit["newText"].as_str().unwrap().encode_utf16());
    }
    String::from_utf16(&units).unwrap()
}

#[test]
fn diagnostics_follow_unsaved_text_into_its_importers() {
    let mut client = Client::new(&[("tools.hako", TOOLS)]);
    client.edit("main.hako", "using tools\nprint(Tools.double(1))");
    assert!(client.problems("main.hako").is_empty());
    client.edit("tools.hako", &TOOLS.replace("double(n)", "double(n, m)"));
    assert_eq!(client.problems("main.hako"), ["W0004 1:12-18"]);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("tools.hako") } }));
    assert!(client.problems("main.hako").is_empty());

    client.edit("main.hako", "using unsaved\nprint(one())");
    assert_eq!(client.problems("main.hako"), ["E0301 0:6-13"]);
    client.edit("unsaved.hako", "function one() { return 1 }");
    assert!(client.problems("main.hako").is_empty());
}

#[test]
fn an_error_in_a_closed_import_is_shown_while_it_is_imported() {
    let mut client = Client::new(&[("broken.hako", "\u{feff}let x = 1")]);
    client.edit("main.hako", "using broken");
    assert_eq!(client.problems("broken.hako"), ["E0108 0:0-3"]);
    client.edit("main.hako", "");
    assert!(client.problems("broken.hako").is_empty());
    client.edit("main.hako", "let");
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("main.hako") } }));
    assert!(client.problems("main.hako").is_empty());
}

#[test]
fn columns_count_utf16_units() {
    let mut client = Client::new(&[]);
    for end in ["\n", "\r\n", "\r"] {
        client.edit("main.hako", &format!("\u{feff}print(a){end}print(\"日本😀\" + b)"));
        assert_eq!(client.problems("main.hako"), ["E0201 0:7-8", "E0201 1:15-16"]);
    }
    let found = client.ask("definition", "\u{feff}local 名前 = 1\r\nprint(\"😀😀\" + 名$0前)");
    assert_eq!(place(&found), "main.hako 0:7-9");
}

#[test]
fn a_named_spelling_is_a_quick_fix() {
    let mut client = Client::new(&[("hako.toml", "[modules]\n\"lib.tools\" = \"tools.hako\""), ("tools.hako", TOOLS)]);
    for (fixture, fixed) in [
        ("local price = 1\nprint(pi$0rce)", "local price = 1\nprint(price)"),
        ("$0let x = 1", "local x = 1"),
        ("print($0“a”, “b”)", "print(\"a\", “b”)"),
        ("local i = 0\ni+$0+", "local i = 0\ni += 1"),
        ("box B { $0birth {} }", "box B { birth() {} }"),
        ("record S { w: i64 }\nS { $0w }", "record S { w: i64 }\nS { w: w }"),
        ("local x$0\u{3000}= 1", "local x = 1"),
        ("using lib$0.tols", "using lib.tools"),
        ("box B { size  f() { return $0size } }", "box B { size  f() { return me.size } }"),
        ("box B { name  f() { return me.$0nmae } }", "box B { name  f() { return me.name } }"),
        ("enum Color { Green }\nprint(Color$0::Gren)", "enum Color { Green }\nprint(Color::Green)"),
        ("box Point {}\nnew $0Piont()", "box Point {}\nnew Point()"),
    ] {
        let actions = client.ask("codeAction", fixture);
        assert_eq!(list(&actions).count(), 1, "{fixture}: {:?}", client.diagnostics);
        assert_eq!(apply(fixture, &actions[0]["edit"]["changes"][client.uri("main.hako")]), fixed);
    }
    assert_eq!(client.ask("codeAction", "box A $0extends B {}"), json!([]));
}

#[test]
fn definitions_are_found_across_files() {
    let mut client = Client::new(&[("tools.hako", TOOLS)]);
    for (fixture, expected) in [
        ("local a = 1\nif a { local a = 2\nprint(a$0) }", "main.hako 1:13-14"),
        ("function f(a) { return fn() { $0a } }", "main.hako 0:11-12"),
        ("using to$0ols", "tools.hako 0:0-0"),
        ("using tools as T\n$0T.double(1)", "tools.hako 1:11-16"),
        ("using tools as T\nT.dou$0ble(1)", "tools.hako 3:2-8"),
        ("box A { size }\nbox B from A { f() { me.si$0ze = 1 } }", "main.hako 0:8-12"),
        ("box A { birth() { me.n = 1 }\nf() { return me.$0n } }", "main.hako 0:21-22"),
        ("box A {}\nlocal a = new $0A()", "main.hako 0:4-5"),
        ("enum E { X, Y }\nprint(E::$0Y)", "main.hako 0:12-13"),
        ("function g() {}\nstatic box S { f() { $0g() }\ng() {} }", "main.hako 2:0-1"),
        ("function g() {}\nbox B { f() { $0g() }\ng() {} }", "main.hako 0:9-10"),
        ("static box S { g() {} }\nfunction g() { $0g() }", "main.hako 1:9-10"),
        ("box B<K, V> { static g() {}\nf() { $0g() } }", "main.hako 0:21-22"),
        ("box B { n\nn() { return me.$0n } }", "main.hako 0:8-9"),
        ("box B { n() {}\nn\nf() { me.$0n() } }", "main.hako 0:8-9"),
        ("box B { p\ndelegate $0p exposes { f } }", "main.hako 0:8-9"),
        ("enum E { X, Y }\nenum F { X, Z }\nprint(match 1 { $0X => 1, Y => 2 })", "main.hako 0:9-10"),
        ("record P { x: i64 }\nfunction x() {}\nprint(P { $0x: 1 })", "main.hako 0:11-12"),
        ("enum E { V { x: i64 } }\nprint(E::V { $0x: 1 })", "main.hako 0:13-14"),
        ("static box S {}\nprint(1 ?\n$0S : 2)", "main.hako 0:11-12"),
    ] {
        assert_eq!(place(&client.ask("definition", fixture)), expected, "{fixture}");
    }
    for fixture in ["pri$0nt(1)", "function k() {}\nprint({ $0k: 1 })", "box A { n }\nfunction f() { me.$0n }"] {
        assert_eq!(client.ask("definition", fixture), Value::Null, "{fixture}");
    }
}

#[test]
fn references_reach_closed_files_and_pass_over_namesakes() {
    let other = "using tools as T\nstatic box Own { double(n) { return T.double(n) + me.double(0) } }";
    let mut client = Client::new(&[("tools.hako", TOOLS), ("other.hako", other)]);
    let mut places = |fixture| {
        let mut places = Vec::from_iter(list(&client.ask("references", fixture)).map(place));
        places.sort();
        places
    };
    assert_eq!(
        places("using tools\nTools.$0double(1)"),
        ["main.hako 1:6-12", "other.hako 1:38-44", "tools.hako 3:2-8"]
    );
    let of_box = ["main.hako 1:0-5", "other.hako 0:15-16", "other.hako 1:36-37", "tools.hako 1:11-16"];
    assert_eq!(places("using tools\n$0Tools.double(1)"), of_box);
    assert_eq!(places("static box S { $0f() {}\ng() { f() } }"), ["main.hako 0:15-16", "main.hako 1:6-7"]);
    assert_eq!(places("enum E { $0X }\nprint(match 1 { X => 1 })"), ["main.hako 0:9-10", "main.hako 1:16-17"]);
    assert_eq!(places("using $0tools"), ["main.hako 0:6-11", "other.hako 0:6-11"]);
    assert_eq!(places("local $0a = 1\na += 1"), ["main.hako 0:6-7", "main.hako 1:0-1"]);
}

#[test]
fn renaming_keeps_the_meaning_or_is_refused() {
    let mut client = Client::new(&[]);
    let fixture = "local $0a = 1\nif a { local b = 2\na += b }\nif 1 { local a = 3 }\nprint(a)";
    let renamed = "local 和 = 1\nif 和 { local b = 2\n和 += b }\nif 1 { local a = 3 }\nprint(和)";
    assert_eq!(range(&client.ask("prepareRename", fixture)), "0:6-7");
    assert_eq!(client.rename(fixture, "和").unwrap(), renamed);
    for name in ["b", "print", "if", "a b", ""] {
        assert!(client.rename(fixture, name).is_err(), "{name}");
    }
    assert!(client.rename("box $0A {}", "B").is_err());
    assert!(client.rename("record P { x: i64 }\nprint(match 1 { P { x } => $0x, _ => 0 })", "y").is_err());
}

#[test]
fn symbols_are_listed_and_searched() {
    let mut client = Client::new(&[("tools.hako", TOOLS)]);
    let outline = client
        .ask("documentSymbol", "box A {\n  n = 1\n  get_n(): Map<K, V>\n  requires 1 {\n  }\n}\nfunction doubt() {}");
    let names = |symbols| Vec::from_iter(list(symbols).map(|symbol| symbol["name"].as_str().unwrap()));
    assert_eq!((names(&outline), names(&outline[0]["children"])), (vec!["A", "doubt"], vec!["n", "get_n"]));
    assert_eq!(outline[0]["children"][1]["range"]["end"], json!({ "line": 4, "character": 3 }));
    let found = client.request("workspace/symbol", json!({ "query": "DOUB" })).unwrap();
    assert_eq!(names(&found), ["doubt", "double"]);
    assert_eq!(place(&found[1]["location"]), "tools.hako 3:2-8");
}

#[test]
fn hover_describes_declarations_builtins_and_loops() {
    let mut client = Client::new(&[("tools.hako", TOOLS)]);
    let mut hover = |fixture| client.ask("hover", fixture)["contents"]["value"].as_str().unwrap().to_owned();
    assert_eq!(hover("using tools\nTools.$0double(1)"), "```hako\ndouble(n)\n```\nTwice `n`.");
    assert_eq!(hover("using tools\n$0Tools.double(1)"), "```hako\nstatic box Tools\n```\nSmall helpers.");
    assert_eq!(hover("f() // no\r\n// yes\r\nlocal a = 1\r\nprint($0a)"), "```hako\nlocal a = 1\n```\nyes");
    assert_eq!(
        hover("/* a\n\n * b */\n@rune Public\nfunction $0f(a,\n  b) {}"),
        "```hako\nfunction f(a,\n  b)\n```\na\n\nb"
    );
    assert_eq!(hover("// Of `f`.\nfunction f(a) { $0a }"), "```hako\nfunction f(a)\n```");
    assert_eq!(hover("local $0m = { k: 1 } // By name."), "```hako\nlocal m = { k: 1 }\n```\nBy name.");
    assert_eq!(hover("env.$0get(\"A\")"), "`env.get(name)`: An environment variable, or `null`.");
    assert_eq!(hover("\"a\".$0toUpper()"), "`StringBox.toUpper()`: A copy in upper case.");
    assert!(hover("local i = 0\n$0loop(i < 3) { i += 1 }").contains("main.hako:2:1"));
    assert!(hover("$0loop i in 0..3 { print(i) }").contains("main.hako:1:"));
}

#[test]
fn completion_works_in_code_that_does_not_parse() {
    let mut client = Client::new(&[("hako.toml", "[modules]\n\"lib.tools\" = \"tools.hako\""), ("tools.hako", TOOLS)]);
    let labels = client.labels("using tools\nfunction f(given) {\nif 1 { local gone }\nlocal kept = 1\nif (k$0");
    let offers = |name: &str| labels.iter().any(|label| label == name);
    assert!(["given", "kept", "Tools", "print", "env"].into_iter().all(offers) && !offers("gone"), "{labels:?}");
    assert!(client.labels("local top = 1\nprint($0").contains(&"top".to_owned()));
    assert_eq!(client.labels("box A { size }\nbox B from A {\nf() { me.$0 }\ng() {} }"), ["f", "g", "size"]);
    assert_eq!(client.labels("box B {\nf() {\nif (g([me.$0\n}\ng(a) {}\n}"), ["f", "g"]);
    assert_eq!(client.labels("box B {\n  f() {\n    if 1 {\n      me.$0\n  }\n  g() {}\n}"), ["f", "g"]);
    assert_eq!(client.labels("box B {\n  f() {\n    me.$0\n  }\n  g() {}\n"), ["f", "g"]);
    assert_eq!(client.labels("box B {\nf() { g()) }\ng() { me.$0 } }"), ["f", "g"]);
    assert_eq!(client.labels("box B {\nf() { g(1,\nme.$0\n}\ng() {} }"), ["f", "g"]);
    for fixture in ["static box S { f() { $0 }\nown() {} }", "local own // a/*.hako\n$0", "local own\nprint(1/$0"] {
        assert!(client.labels(fixture).contains(&"own".to_owned()), "{fixture}");
    }
    assert_eq!(client.labels("using tools\nfunction f() { Tools.d$0"), ["double"]);
    assert_eq!(client.labels("enum E { X, Y }\nE::$0"), ["X", "Y"]);
    assert_eq!(client.labels("env.file.$0"), ["read"]);
    assert!(client.labels("local s = \"\"\ns.$0").contains(&"substring".to_owned()));
    assert!(client.labels("box A {}\nnew $0").contains(&"A".to_owned()));
    assert_eq!(client.labels("using $0"), ["lib.tools", "nyashstd", "tools"]);
    assert_eq!(client.labels("using \"./$0"), ["./tools.hako"]);
    for fixture in ["// me.$0", "/* a */ // b */ $0", "/* a $0 */", "print(\"a.$0\")", "print(1.$0"] {
        assert!(client.labels(fixture).is_empty(), "{fixture}");
    }
    let mut params = client.edit("main.hako", "loop i in 0..$0");
    params["context"] = json!({ "triggerKind": 2, "triggerCharacter": "." });
    assert_eq!(client.request("textDocument/completion", params), Ok(json!([])));
}

#[test]
fn formatting_edits_the_buffer() {
    let mut client = Client::new(&[]);
    let fixture = "\u{feff}if a{\r\nb=\"😀\"}";
    assert_eq!(apply(fixture, &client.ask("formatting", fixture)), "\u{feff}if a {\r\n  b = \"😀\" }");
    assert_eq!(client.ask("formatting", "if a{"), Value::Null);
    let edits = client.ask("formatting", "if a {\r\nb=1 \r\n}");
    assert_eq!(Vec::from_iter(list(&edits).map(|edit| range(&edit["range"]))), ["1:0-0", "1:1-1", "1:2-2", "1:3-0"]);
}

#[test]
fn a_text_that_is_not_unicode_still_replaces_the_last() {
    let mut client = Client::new(&[]);
    for wrong in [&b"\xff"[..], br"\ud83d", br"\ude00"] {
        client.edit("main.hako", "print(1)");
        let document = json!({ "uri": client.uri("main.hako") });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": "print('?' + a)" }] });
        let json = json!({ "method": "textDocument/didChange", "params": params }).to_string();
        let (before, after) = json.split_once('?').unwrap();
        let body = [before.as_bytes(), wrong, br"\ud83d\ude00\\ud83d", after.as_bytes()].concat();
        write!(client.input, "Content-Length: {}\r\n\r\n", body.len()).unwrap();
        client.input.write_all(&body).unwrap();
        assert_eq!(client.problems("main.hako"), ["E0201 0:20-21"]);
    }
}

#[test]
fn a_file_that_is_open_under_two_names_keeps_both_texts() {
    let mut client = Client::new(&[("main.hako", "")]);
    std::os::unix::fs::symlink("main.hako", client.project.path("link.hako")).unwrap();
    let params = client.edit("link.hako", "a=1");
    client.edit("main.hako", "other =2");
    assert_eq!(apply("a=1", &client.request("textDocument/formatting", params).unwrap()), "a = 1");
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("link.hako") } }));
    assert_eq!(client.problems("main.hako"), ["E0201 0:0-5"]);
}

#[test]
fn a_client_that_can_is_asked_to_watch_the_files() {
    let mut client = Client::new(&[]);
    client.notify("initialized", json!({}));
    let Ok(Some(Message::Request(request))) = Message::read(&mut client.output) else { panic!("no request") };
    assert_eq!(request.params["registrations"][0]["method"], "workspace/didChangeWatchedFiles");

    client.edit("main.hako", "using tools");
    assert_eq!(client.problems("main.hako"), ["E0301 0:6-11"]);
    client.project.write("tools.hako", TOOLS);
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert!(client.problems("main.hako").is_empty());
}

#[test]
fn bad_messages_do_not_end_the_server_but_exit_does() {
    let mut client = Client::new(&[]);
    client.input.write_all(b"Content-Length: 3\r\n\r\n{{{").unwrap();
    client.notify("textDocument/didOpen", json!({ "textDocument": 1 }));
    assert!(client.request("textDocument/hover", json!({})).is_err());
    let mut params = client.edit("main.hako", "print(1)");
    params["position"] = json!({ "line": 99, "character": 99 });
    assert_eq!(client.request("textDocument/hover", params.clone()), Ok(Value::Null));
    params["textDocument"]["uri"] = client.uri("missing.hako").into();
    assert!(client.request("textDocument/hover", params).is_err());
    assert_eq!(client.request("shutdown", Value::Null), Ok(Value::Null));
    client.notify("exit", Value::Null);
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn a_real_file_is_typed_character_by_character() {
    let text = include_str!("../examples/log_analyser.hako");
    let methods = ["completion", "hover", "definition", "references", "codeAction", "documentSymbol", "formatting"];
    let mut client = Client::new(&[]);
    for ((end, _), method) in text.char_indices().zip(methods.iter().cycle()) {
        client.ask(method, &text[..end]);
    }
    client.edit("main.hako", text);
    assert!(client.problems("main.hako").is_empty());
}
