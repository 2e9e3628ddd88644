//! The files as the editor has them: the open texts, over those on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hakoc::{Compiler, Diagnostic, FileSystem, Input, Observer, Sources};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use walkdir::{DirEntry, WalkDir};

use super::positions::Text;
use super::protocol::Refusal;
use crate::editor::{is_source, split_mark};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub struct Workspace {
    /// The folders as the client spells them, and their real paths.
    folders: Vec<(PathBuf, PathBuf)>,
    /// By URI, with their real paths. Through a link, one file may be open twice; the overlay has the one last used.
    opened: BTreeMap<String, (PathBuf, Document)>,
    overlay: Overlay,
    /// It is kept for its buffers, and to be asked about its last compilation.
    compiler: Compiler,
}

#[derive(Clone)]
pub struct Document {
    pub uri: String,
    pub version: Option<i64>,
    content: Arc<str>,
}

#[derive(Clone, Default)]
struct Overlay {
    /// By real path.
    documents: BTreeMap<PathBuf, Document>,
    working_directory: PathBuf,
}

impl Workspace {
    pub fn new(folder_uris: Vec<String>) -> Self {
        let spelled = folder_uris.iter().filter_map(|uri| file_path(uri));
        let folders = Vec::from_iter(spelled.map(|folder| (folder.clone(), real_path(&folder))));
        let working_directory = folders.first().map_or_else(|| real_path(Path::new("")), |(_, real)| real.clone());
        let overlay = Overlay { working_directory, ..Overlay::default() };
        Self { folders, opened: BTreeMap::new(), overlay, compiler: Compiler::new() }
    }

    /// Opens a document, or replaces its text.
    pub fn open(&mut self, uri: String, version: Option<i64>, text: String) {
        let document = Document { uri: uri.clone(), version, content: text.into() };
        self.opened.insert(uri.clone(), (self.path_of(&uri), document));
        self.focus(&uri);
    }

    /// Lets an open document stand for its file.
    pub fn focus(&mut self, uri: &str) {
        self.overlay.documents.extend(self.opened.get(uri).cloned());
    }

    pub fn close(&mut self, uri: &str) {
        let Some((path, _)) = self.opened.remove(uri) else { return };
        self.overlay.documents.remove(&path);
        self.overlay.documents.extend(self.opened.values().find(|(other, _)| *other == path).cloned());
    }

    /// By real path.
    pub fn documents(&self) -> &BTreeMap<PathBuf, Document> {
        &self.overlay.documents
    }

    /// The real path of a document. One that is no file, such as `untitled:1`, counts as being in the first folder.
    pub fn path_of(&self, uri: &str) -> PathBuf {
        if let Some((path, _)) = self.opened.get(uri) {
            return path.clone();
        }
        match file_path(uri) {
            Some(path) => real_path(&path),
            None => self.overlay.working_directory.join(utf8_percent_encode(uri, NON_ALPHANUMERIC).to_string()),
        }
    }

    pub fn text(&self, path: &Path) -> Result<Text, Refusal> {
        if let Some(document) = self.documents().get(path) {
            return Ok(Text::new(document.uri.clone(), document.content.clone()));
        }
        let mut bytes = Vec::new();
        if !path.is_file() || FileSystem.read(path, &mut bytes).is_err() {
            return Err(Refusal::failed(format!("cannot read `{}`", path.display())));
        }
        // An editor drops the mark when it opens the file.
        Ok(Text::new(self.uri_of(path), split_mark(&String::from_utf8_lossy(&bytes)).1.into()))
    }

    /// The source files under the folders, outside hidden ones, and the open documents.
    pub fn all_files(&self) -> BTreeSet<PathBuf> {
        let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = self.folders.iter().flat_map(|(_, real)| WalkDir::new(real).into_iter().filter_entry(is_shown));
        let sources = entries.flatten().filter(|entry| entry.file_type().is_file() && is_source(entry.path()));
        sources.map(DirEntry::into_path).chain(self.documents().keys().cloned()).collect()
    }

    /// Checks the open documents and these files, and gives the errors and the warnings.
    pub fn check(&mut self, others: &[PathBuf], observer: Option<&mut dyn Observer>) -> Vec<Diagnostic> {
        self.check_through(self.overlay.clone(), others, observer)
    }

    /// Checks the open documents as if a file had this text.
    pub fn check_as(&mut self, path: &Path, text: String) {
        let mut overlay = self.overlay.clone();
        overlay.documents.insert(path.into(), Document { uri: String::new(), version: None, content: text.into() });
        self.check_through(overlay, &[], None);
    }

    fn check_through(
        &mut self,
        overlay: Overlay,
        others: &[PathBuf],
        observer: Option<&mut dyn Observer>,
    ) -> Vec<Diagnostic> {
        // As inputs, the documents are known by their real paths, whatever an import calls them.
        let paths = BTreeSet::from_iter(overlay.documents.keys().chain(others).cloned());
        let inputs = Vec::from_iter(paths.iter().map(|path| Input::File(path)));
        self.compiler = std::mem::take(&mut self.compiler).sources(overlay);
        let mut diagnostics = self.compiler.check(&inputs, observer).err().map_or_else(Vec::new, |all| all.to_vec());
        diagnostics.extend_from_slice(self.compiler.warnings());
        diagnostics
    }

    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    /// Under a folder that is reached through a link, it is the client's spelling that names the client's buffer.
    fn uri_of(&self, path: &Path) -> String {
        let real = real_path(path);
        let spelled = self.folders.iter().find_map(|(folder, root)| Some(folder.join(real.strip_prefix(root).ok()?)));
        let path = spelled.unwrap_or(real).to_string_lossy().into_owned();
        let path =
            if cfg!(windows) { format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/")) } else { path };
        format!("file://{}", utf8_percent_encode(&path, ESCAPED))
    }
}

impl Sources for Overlay {
    fn read(&self, path: &Path, into: &mut Vec<u8>) -> io::Result<()> {
        let Some(document) = self.documents.get(path) else { return FileSystem.read(path, into) };
        into.extend_from_slice(document.content.as_bytes());
        Ok(())
    }

    fn is_file(&self, path: &Path) -> bool {
        let is_here = |open: &PathBuf| open.file_name() == path.file_name() && *open == real_path(path);
        FileSystem.is_file(path) || self.documents.keys().any(is_here)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        real_path(path)
    }

    fn identity_within(&self, path: &Path, folder_identity: &Path) -> PathBuf {
        FileSystem.identity_within(path, folder_identity)
    }

    fn working_directory(&self) -> &Path {
        &self.working_directory
    }
}

/// A path without links, also for a file that has not been saved yet.
fn real_path(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.exists() => FileSystem.identity(folder).join(name),
        _ => FileSystem.identity(path),
    }
}

fn file_path(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file://").or_else(|| uri.strip_prefix("file:"))?;
    let path = percent_decode_str(&path[path.find('/')?..]).decode_utf8_lossy();
    Some(if cfg!(windows) { path[1..].into() } else { path.as_ref().into() })
}
