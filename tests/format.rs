//! `--fmt`.

#![cfg(feature = "cli")]

#[path = "support/project.rs"]
mod project;

use std::fs;

use project::Project;

#[track_caller]
fn formats(before: &str, after: &str) {
    let project = Project::new(&[("main.hako", before)]);
    let quiet_success = (0, String::new(), String::new());
    assert_eq!(project.run(&["--fmt", "main.hako"]), quiet_success);
    assert_eq!(project.read("main.hako"), after);
    assert_eq!(project.run(&["--fmt", "--check", "main.hako"]), quiet_success);
}

#[test]
fn operators_are_spaced_by_their_role() {
    formats("local a=-1- -2*( b [0]+f (1 ,2) )", "local a = -1 - -2 * (b[0] + f(1, 2))");
    formats("x=a<b?{k:1}:! c . d", "x = a < b ? { k: 1 } : !c.d");
    formats("loop i in -1 .. n{if(i){ }}", "loop i in -1..n { if (i) {} }");
    formats("x=match y{[a,.. b]=>1,-1=>%{1=>2}}", "x = match y { [a, ..b] => 1, -1 => %{ 1 => 2 } }");
    formats("local m:Map < K,List<V>> =new Map < K,V > ()", "local m: Map<K, List<V>> = new Map<K, V>()");
    formats("box B{match (x){return me.match (x)}}", "box B { match(x) { return me.match(x) } }");
    formats("box B{transition S::A->S::B by go}", "box B { transition S::A -> S::B by go }");
}

#[test]
fn tokens_stay_what_they_are() {
    formats("using   lib/my-tools.x   as T", "using lib/my-tools.x as T");
    formats("local a:A<B<C> > =1 .abs()", "local a: A<B<C> > = 1 .abs()");
    formats("if a {\nx=\"one  \n\n\n   two\"\n}", "if a {\n  x = \"one  \n\n\n   two\"\n}");
}

#[test]
fn brackets_and_continued_lines_indent() {
    formats("if a &&\nb {\nx = 1 +\n2\n}\nelse {\n}\n", "if a &&\n  b {\n  x = 1 +\n    2\n}\nelse {\n}\n");
    formats("a\n.map(fn(x) {\nx\n})\nf([\n1,\n])\n", "a\n  .map(fn(x) {\n    x\n  })\nf([\n  1,\n])\n");
    formats(
        "local a = 1,\nb = {\nk:\n2,\nj: 3\n}\nf()\n",
        "local a = 1,\n  b = {\n    k:\n      2,\n    j: 3\n  }\nf()\n",
    );
    formats("function f(a)\nrequires a>0\n{\n\t\ta\n}\n", "function f(a)\n  requires a > 0\n{\n  a\n}\n");
}

#[test]
fn comments_and_line_ends_are_kept() {
    let before = "\n\n// 日本語  \nif a {# why\n\n\n\nb/*x*/=1   // y\n      /* two\n lines */\n}\n\n\n";
    let after = "// 日本語\nif a { # why\n\n  b /*x*/ = 1   // y\n  /* two\n lines */\n}\n";
    for (mark, end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
        formats(&format!("{mark}{}", before.replace('\n', end)), &format!("{mark}{}", after.replace('\n', end)));
    }
    formats("f(/* a */ 1 /* b */,2/* c */)", "f(/* a */ 1 /* b */, 2/* c */)");
    formats("", "");
    formats(" \n", "");
}

#[test]
fn a_file_that_cannot_be_formatted_is_left_alone_and_stops_no_other() {
    let project = Project::new(&[]);
    let files: [(&str, &[u8]); 3] = [("a.hako", b"x=(1"), ("b.hako", b"x=1 // \xe9"), ("c.hako", b"x=1")];
    for (name, bytes) in files {
        project.write(name, bytes);
    }
    let contents = || files.map(|(name, _)| fs::read(project.path(name)).unwrap());

    let (code, _, errors) = project.run(&["--fmt", "--check", "."]);
    assert!(code == 1 && errors.contains("c.hako` is not formatted"), "{errors}");
    assert_eq!(contents(), files.map(|(_, bytes)| bytes));

    let (code, _, errors) = project.run(&["--fmt", "."]);
    assert!(code == 1 && errors.contains("a.hako:1:3") && errors.contains("b.hako"), "{errors}");
    assert_eq!(contents(), [files[0].1, files[1].1, b"x = 1"]);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link() {
    let project = Project::new(&[("real.hako", "x=1")]);
    std::os::unix::fs::symlink("real.hako", project.path("link.hako")).unwrap();
    assert_eq!(project.run(&["--fmt", "link.hako"]).0, 0);
    assert!(project.path("link.hako").is_symlink());
    assert_eq!(project.read("real.hako"), "x = 1");
}
