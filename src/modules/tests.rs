use std::io;
use std::path::{Path, PathBuf};

use super::path::{is_tidy, tidy};
use super::sources::read_bounded;
use super::*;
use crate::base::{Code, Diagnostic, Source};

const MANIFEST: &str = r#"
[env]
ANYTHING = 1

[using]
paths = ["vendor"]
json = { path = "pkg/json/", main = "parser.hako" }
text = { path = "pkg/text" }
single = { path = "pkg/one.hako", main = "unused.hako" }
aliases = { Json = "J", J = "json", text = "text", ping = "pong", pong = "ping" }

[aliases]
Std = "nyashstd"

[modules]
"core.exact" = "override.hako"
nested.my-name = "override.hako"
single = "override.hako"
"team.taken" = "override.hako"
stale = "gone.hako"
workspace.members = ["team/hako_module.toml"]

[module_roots]
core = "src/core"
"core.deep" = "src/deep"
"#;

const MEMBER: &str = r#"
module.name = "team"
aliases.Scan = "team.text.scan"

[exports]
ignored = []
taken = "scan.hako"
text.scan = "scan.hako"
"vm-core.up" = "../override.hako"
"#;

const FILES: &str = "override.hako pkg/json/parser.hako pkg/text/text.hako pkg/one.hako team/scan.hako \
    src/core/exact.hako src/core/a/b.hako src/core/deep/c.hako src/deep/c.hako app/near.hako lib/near.hako \
    lib/shared.hako vendor/far.hako vendor/x/y.hako";

fn project() -> MemorySources {
    let manifests = [("hako.toml", MANIFEST), ("team/hako_module.toml", MEMBER)];
    FILES.split_whitespace().map(|path| (path, "")).chain(manifests).collect()
}

fn manifest_for(sources: &MemorySources, entry: &Path) -> Option<PathBuf> {
    Projects::default().manifest_for(&mut Places::new(sources), entry)
}

fn discover(sources: &MemorySources, entry: &Path) -> Result<Imports, Diagnostic> {
    Imports::read(&mut Places::new(sources), manifest_for(sources, entry).as_deref())
}

fn resolve(sources: &MemorySources, target: &str) -> Result<Option<PathBuf>, Unresolved> {
    let entry = Path::new("app/main.hako");
    discover(sources, entry).unwrap().resolve(&mut Places::new(sources), entry, target, |_| false)
}

fn place(error: &Diagnostic) -> String {
    error.location.as_ref().unwrap().to_string()
}

#[test]
fn every_kind_of_target_resolves() {
    let sources = project();
    for (target, file) in [
        ("json", "pkg/json/parser.hako"),
        ("Json", "pkg/json/parser.hako"),
        ("text", "pkg/text/text.hako"),
        ("single", "pkg/one.hako"),
        ("core.exact", "override.hako"),
        ("nested.my-name", "override.hako"),
        ("team.taken", "override.hako"),
        ("team.text.scan", "team/scan.hako"),
        ("team.vm-core.up", "override.hako"),
        ("Scan", "team/scan.hako"),
        ("core.a.b", "src/core/a/b.hako"),
        ("core.deep.c", "src/deep/c.hako"),
        ("near", "app/near.hako"),
        ("shared", "lib/shared.hako"),
        ("far", "vendor/far.hako"),
        ("x.y", "vendor/x/y.hako"),
        ("near.hako", "app/near.hako"),
        ("./near", "app/near.hako"),
        ("../lib/near.hako", "lib/near.hako"),
        ("lib/near.hako", "lib/near.hako"),
    ] {
        assert_eq!(resolve(&sources, target), Ok(Some(file.into())), "{target}");
    }
    assert_eq!(resolve(&sources, "nyashstd"), Ok(None));
    assert_eq!(resolve(&sources, "Std"), Ok(None));
}

#[test]
fn an_unresolved_import_says_where_it_looked() {
    let fail = |target| resolve(&project(), target).unwrap_err();
    let slip = fail("jsno");
    let files = ["app/jsno.hako", "apps/jsno.hako", "lib/jsno.hako", "jsno.hako", "vendor/jsno.hako"];
    assert_eq!(slip.looked[0], "the modules of hako.toml");
    assert_eq!(slip.looked[1..], files);
    assert!(slip.suggestion.unwrap().to_lowercase().contains("`json`"));
    assert_eq!(fail("core.none").looked[1..], ["src/core/none.hako"]);
    assert_eq!(fail("stale"), Unresolved { looked: vec!["gone.hako".into()], suggestion: None });
    assert_eq!(fail("/none.hako").looked, ["/none.hako"]);
    assert!(fail("ping").looked[0].contains("cycle"));
}

#[test]
fn the_manifest_is_in_the_working_directory_or_the_nearest_above() {
    let entry = Path::new("a/b/c/main.hako");
    let mut sources = MemorySources::default();
    assert_eq!(manifest_for(&sources, entry), None);
    assert!(discover(&sources, entry).unwrap().files().is_empty());
    for nearer in ["a/hako.toml", "a/b/nyash.toml", "a/b/hako.toml", "a/b/c/hakorune.toml", "nyash.toml"] {
        sources.insert(nearer, "");
        assert_eq!(manifest_for(&sources, entry), Some(nearer.into()));
    }
}

#[test]
fn a_program_outside_the_working_directory_prefers_its_own_manifest() {
    let sources = MemorySources::from_iter([("hako.toml", ""), ("../p/hako.toml", ""), ("/q/hako.toml", "")]);
    for (entry, manifest) in
        [("../p/src/main.hako", "../p/hako.toml"), ("/q/main.hako", "/q/hako.toml"), ("../r/main.hako", "hako.toml")]
    {
        assert_eq!(manifest_for(&sources, Path::new(entry)), Some(manifest.into()));
    }
}

#[test]
fn paths_start_at_their_manifest_whatever_its_line_ends() {
    let sources = MemorySources::from_iter([
        ("p/hako.toml", "\u{feff}[modules.workspace]\r\nmembers = ['m']\r\n"),
        ("p/m/hako_module.toml", "module.name = 'm'\r\nexports.x = 'x.hako'"),
        ("p/m/x.hako", ""),
    ]);
    let entry = Path::new("p/src/main.hako");
    let imports = discover(&sources, entry).unwrap();
    assert_eq!(imports.files(), ["p/hako.toml", "p/m/hako_module.toml"].map(PathBuf::from));
    assert_eq!(imports.resolve(&mut Places::new(&sources), entry, "m.x", |_| false), Ok(Some("p/m/x.hako".into())));
}

#[test]
fn manifest_errors_have_a_place() {
    let deep = format!("[modules]\n{}a = 'x'", "a.".repeat(100_000));
    for (manifest, at, message) in [
        ("[using]\npaths = [", "hako.toml:2:10", "unclosed array"),
        ("[using]\npaths = 'lib'", "hako.toml:2:9", "expected an array for `paths`, found string"),
        ("using.p.path = 3", "hako.toml:1:16", "expected a string for `path`, found integer"),
        ("modules = 3", "hako.toml:1:11", "expected a table for `modules`"),
        ("[modules.workspace]\nmembers = ['no.toml']", "hako.toml:2:12", "cannot read `no.toml`"),
        ("[modules.workspace]\nmembers = ['m.toml']", "m.toml:1:1", "needs a `name`"),
        (&deep, "hako.toml:", "recurs"),
    ] {
        let sources = MemorySources::from_iter([("hako.toml", manifest), ("m.toml", "[exports]")]);
        let error = discover(&sources, Path::new("main.hako")).unwrap_err();
        assert_eq!(error.code, Code::BadManifest);
        assert!(place(&error).starts_with(at) && error.message.contains(message), "{error:?}");
    }
}

#[test]
fn loading_drops_the_byte_order_mark_and_reuses_the_buffer() {
    let sources = MemorySources::from_iter([("a", "\u{feff}print(\"é\")"), ("b", "1")]);
    let mut source = Source::default();
    load(&sources, Path::new("a"), &mut source).unwrap();
    assert_eq!(source.text(), "print(\"é\")");
    let capacity = source.text.capacity();
    load(&sources, Path::new("./b"), &mut source).unwrap();
    assert_eq!((source.text(), source.text.capacity()), ("1", capacity));
    assert_eq!(load(&sources, Path::new("c"), &mut source).unwrap_err().code, Code::Unreadable);
}

#[test]
fn other_encodings_are_refused_at_their_first_bad_byte() {
    let (utf16, shift_jis, cut) = (b"\xFF\xFEp\0r\0", b"x\n// \x82\xA0\n", b"\xEF\xBB\xBF\xC3\xA9\xE3\x81");
    for (bytes, at) in [(&utf16[..], "f:1:1"), (shift_jis, "f:2:4"), (cut, "f:1:2")] {
        let sources = MemorySources::from_iter([("f", bytes)]);
        let error = load(&sources, Path::new("f"), &mut Source::default()).unwrap_err();
        assert_eq!((error.code, place(&error).as_str()), (Code::Encoding, at));
        assert!(error.render(false).contains("save the file as UTF-8"));
    }
}

#[test]
fn reading_stops_at_the_limit() {
    let mut bytes = Vec::new();
    read_bounded(&[7; 100][..], Some(100), 100, &mut bytes).unwrap();
    assert_eq!((bytes.len(), bytes.capacity()), (100, 100));
    for stated_size in [None, Some(101), Some(u64::MAX)] {
        let error = read_bounded(io::repeat(7), stated_size, 100, &mut Vec::new()).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::FileTooLarge);
    }
}

#[test]
fn tidying_keeps_leading_parents() {
    for (path, tidied) in [("./a/./b/../c", "a/c"), ("a/../../b", "../b"), ("../../a", "../../a"), ("/../a", "/a")] {
        assert_eq!(tidy(Path::new(path)).as_os_str(), Path::new(tidied).components().collect::<PathBuf>());
    }
}

#[test]
fn no_path_with_something_to_drop_counts_as_tidy() {
    for path in ["./a", "a/./b", "a/../b", "a//b", "a/", "a/.", "/..", "//a"] {
        assert!(!is_tidy(Path::new(path)), "{path}");
    }
}

#[cfg(all(unix, feature = "cli"))]
#[test]
fn a_parent_of_a_symbolic_link_is_the_parent_of_its_target() {
    let folder = tempfile::tempdir().unwrap();
    let at = |path| folder.path().join(path);
    std::fs::create_dir_all(at("real/inner")).unwrap();
    std::os::unix::fs::symlink("real/inner", at("link")).unwrap();
    for file in ["real/x.hako", "x.hako"] {
        std::fs::write(at(file), "").unwrap();
    }
    let found =
        Imports::default().resolve(&mut Places::new(&FileSystem), &at("link/main.hako"), "../x.hako", |_| false);
    assert_eq!(found, Ok(Some(FileSystem.identity(&at("real/x.hako")))));
}
