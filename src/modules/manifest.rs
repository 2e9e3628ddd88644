//! Reads a project's manifest, and those of its workspace members, into tables of names.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::path::{folder_of, has_source_extension, joined};
use super::{Places, Sources, load};
use crate::base::{Code, Diagnostic, Source, Span};

/// What the manifests of a project say about imports. Paths include the folder of their manifest.
#[derive(Debug, Default)]
pub(super) struct Manifest {
    /// The project's manifest, then those of its members.
    pub files: Vec<PathBuf>,
    /// Names that stand for other names.
    pub aliases: FxHashMap<String, String>,
    /// The file of each package, `[modules]` entry and member's export. Of equal names, they win in that order.
    pub modules: FxHashMap<String, PathBuf>,
    /// The folder for each prefix of a dotted name.
    pub roots: FxHashMap<String, PathBuf>,
    /// The folders of `[using] paths`.
    pub search_paths: Vec<PathBuf>,
}

impl Manifest {
    pub fn read(places: &mut Places, path: &Path) -> Result<Self, Diagnostic> {
        let mut source = Source::default();
        load(places.sources, path, &mut source)?;
        let document = parse(&source)?;
        let project = Entry { source: &source, key: "", value: &document };

        let mut manifest = Self { files: vec![path.to_owned()], ..Self::default() };
        manifest.add_using(project)?;
        add_paths(&mut manifest.modules, "", project.get("modules")?)?;
        add_paths(&mut manifest.roots, "", project.get("module_roots")?)?;
        for member in project.list(&["modules", "workspace", "members"])? {
            manifest.add_member(places, member)?;
        }
        manifest.add_aliases(project.get("aliases")?)?;
        Ok(manifest)
    }

    fn add_using(&mut self, project: Entry) -> Result<(), Diagnostic> {
        let Some(using) = project.get("using")? else { return Ok(()) };
        for entry in using.entries()? {
            match entry.key {
                "paths" => self.search_paths = entry.list(&[])?.map(Entry::path).collect::<Result<_, _>>()?,
                "aliases" => self.add_aliases(Some(entry))?,
                _ if entry.value.get_ref().is_table() => self.add_package(entry)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_package(&mut self, package: Entry) -> Result<(), Diagnostic> {
        let Some(path) = package.get("path")? else { return Ok(()) };
        let mut file = path.path()?;
        if !has_source_extension(path.string()?) {
            match package.get("main")? {
                Some(main) => file.push(main.string()?),
                None => file.push(format!("{}.hako", file.file_name().unwrap_or(package.key.as_ref()).display())),
            }
        }
        self.modules.insert(package.key.to_owned(), file);
        Ok(())
    }

    fn add_aliases(&mut self, table: Option<Entry>) -> Result<(), Diagnostic> {
        for_each_name("", table, &mut |name, target| {
            self.aliases.insert(name.to_owned(), target.string()?.to_owned());
            Ok(())
        })
    }

    fn add_member(&mut self, places: &mut Places, member: Entry) -> Result<(), Diagnostic> {
        let mut path = places.simplify(member.path()?);
        if !member.string()?.ends_with(".toml") {
            path.push("hako_module.toml");
        }
        let mut source = Source::default();
        if let Err(error) = load(places.sources, &path, &mut source) {
            if !places.sources.is_file(&path) {
                places.absent.push(path);
            }
            return Err(if error.location.is_some() { error } else { member.error(error.message) });
        }
        self.files.push(path);

        let document = parse(&source)?;
        let top = Entry { source: &source, key: "", value: &document };
        let name = top.find(&["module", "name"])?;
        let name = name.ok_or_else(|| top.error("a workspace member needs a `name` under `[module]`"))?;
        add_paths(&mut self.modules, name.string()?, top.get("exports")?)?;
        self.add_aliases(top.get("aliases")?)
    }
}

/// The variables of a manifest's `[env]` table, by name.
pub(super) fn read_environment(sources: &dyn Sources, path: &Path) -> Result<Vec<(String, String)>, Diagnostic> {
    let mut source = Source::default();
    load(sources, path, &mut source)?;
    let document = parse(&source)?;
    let Some(table) = Entry { source: &source, key: "", value: &document }.get("env")? else { return Ok(Vec::new()) };
    table.entries()?.map(|entry| Ok((entry.key.to_owned(), entry.variable()?))).collect()
}

/// Adds the names of a table that `paths` does not have yet.
fn add_paths(paths: &mut FxHashMap<String, PathBuf>, prefix: &str, table: Option<Entry>) -> Result<(), Diagnostic> {
    for_each_name(prefix, table, &mut |name, entry| {
        paths.entry(name.to_owned()).or_insert(entry.path()?);
        Ok(())
    })
}

/// Visits the strings of nested tables under their dotted names, so that `a.b` and `"a.b"` mean the same.
/// The TOML parser bounds the depth.
fn for_each_name(
    prefix: &str,
    table: Option<Entry>,
    visit: &mut dyn FnMut(&str, Entry) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let Some(table) = table else { return Ok(()) };
    let mut name = if prefix.is_empty() { String::new() } else { format!("{prefix}.") };
    let stem = name.len();
    for entry in table.entries()? {
        name.replace_range(stem.., entry.key);
        match entry.value.get_ref() {
            DeValue::String(_) => visit(name.strip_suffix('.').unwrap_or(&name), entry)?,
            DeValue::Table(_) => for_each_name(&name, Some(entry), visit)?,
            _ => {}
        }
    }
    Ok(())
}

fn parse(source: &Source) -> Result<Spanned<DeValue<'_>>, Diagnostic> {
    match DeTable::parse(source.text()) {
        Ok(table) => Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner()))),
        Err(error) => Err(bad_manifest(source, error.span().unwrap_or_default(), error.message())),
    }
}

#[cold]
fn bad_manifest(source: &Source, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::BadManifest, message, Some(source.locate(Span::new(span))))
}

/// A value of a manifest, with what an error about it needs. The items of an array have the array's key.
#[derive(Clone, Copy)]
struct Entry<'a> {
    source: &'a Source,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Entry<'a> {
    fn entries(self) -> Result<impl Iterator<Item = Self>, Diagnostic> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(table.iter().map(move |(key, value)| Self { key: key.get_ref(), value, ..self }))
    }

    fn get(self, key: &str) -> Result<Option<Self>, Diagnostic> {
        Ok(self.entries()?.find(|entry| entry.key == key))
    }

    /// The value at the end of a chain of keys.
    fn find(self, keys: &[&str]) -> Result<Option<Self>, Diagnostic> {
        keys.iter().try_fold(Some(self), |table, key| table.map_or(Ok(None), |table| table.get(key)))
    }

    /// The items of the array at the end of a chain of keys; none if it is absent.
    fn list(self, keys: &[&str]) -> Result<impl Iterator<Item = Self> + use<'a>, Diagnostic> {
        let items = self.find(keys)?.map(|array| {
            let items = array.value.get_ref().as_array().ok_or_else(|| array.expected("an array"))?;
            Ok(items.iter().map(move |value| Self { value, ..array }))
        });
        Ok(items.transpose()?.into_iter().flatten())
    }

    fn string(self) -> Result<&'a str, Diagnostic> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("a string"))
    }

    /// The value as an environment variable holds it. Hakorune's switches are `1` and `0`.
    fn variable(self) -> Result<String, Diagnostic> {
        match self.value.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Boolean(switch) => Ok(u8::from(*switch).to_string()),
            DeValue::Integer(integer) => match i64::from_str_radix(integer.as_str(), integer.radix()) {
                Ok(number) => Ok(number.to_string()),
                Err(_) => Err(self.error(format!("`{}` does not fit in 64 bits; write it as a string", self.key))),
            },
            DeValue::Float(float) => Ok(float.as_str().to_owned()),
            _ => Err(self.expected("a string, a number or a boolean")),
        }
    }

    /// The value as a path that starts in the manifest's folder.
    fn path(self) -> Result<PathBuf, Diagnostic> {
        Ok(joined(folder_of(self.source.path()), self.string()?))
    }

    fn expected(self, kind: &str) -> Diagnostic {
        self.error(format!("expected {kind} for `{}`, found {}", self.key, self.value.get_ref().type_str()))
    }

    fn error(self, message: impl Into<String>) -> Diagnostic {
        bad_manifest(self.source, self.value.span(), message)
    }
}
