//! Names the measured code, and finds it again in git.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::process::{command, output};

/// What the probe is built from.
const MEASURED_PATHS: [&str; 5] = ["Cargo.lock", "Cargo.toml", "perf/Cargo.toml", "perf/src", "src"];

/// The git object of each measured path. Unlike a commit's id, these are known before committing, and survive a rebase
/// that leaves the code alone.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code(BTreeMap<String, String>);

impl Code {
    pub fn of_working_tree(root: &Path) -> Result<Self> {
        let index = ScratchIndex::new(root)?;
        output(index.git(&["add", "--"]).args(MEASURED_PATHS))?;
        Self::of_tree(root, output(&mut index.git(&["write-tree"]))?.trim(), MEASURED_PATHS)
    }

    /// A commit that has this code.
    pub fn find_commit(&self, root: &Path) -> Result<String> {
        let paths = || self.0.keys().map(String::as_str);
        for commit in output(git(root, &["rev-list", "--all", "--full-history", "--"]).args(paths()))?.lines() {
            if Self::of_tree(root, commit, paths())? == *self {
                return Ok(commit.to_owned());
            }
        }
        bail!("no commit has the baseline's code; fetch the whole history, or accept a baseline from committed code")
    }

    fn of_tree<'a>(root: &Path, tree: &str, paths: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let listing = output(git(root, &["ls-tree", "--format=%(objectname) %(path)", tree, "--"]).args(paths))?;
        let entries = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(Self(entries.map(|(object, path)| (path.to_owned(), object.to_owned())).collect()))
    }
}

/// A folder with the files of a commit. It is kept, so that it is built only once.
pub fn check_out(root: &Path, commit: &str) -> Result<PathBuf> {
    let kept = root.join("target/gate");
    let folder = kept.join(commit);
    if !folder.exists() {
        fs::create_dir_all(&kept)?;
        let (index, partial) = (ScratchIndex::new(root)?, tempfile::tempdir_in(&kept)?);
        output(&mut index.git(&["read-tree", commit]))?;
        output(index.git(&["checkout-index", "--all", "--prefix"]).arg(partial.path().join("")))?;
        fs::rename(partial.keep(), &folder)?;
    }
    Ok(folder)
}

/// An empty index, which leaves what the user has staged alone.
struct ScratchIndex<'a> {
    root: &'a Path,
    folder: tempfile::TempDir,
}

impl<'a> ScratchIndex<'a> {
    fn new(root: &'a Path) -> Result<Self> {
        Ok(Self { root, folder: tempfile::tempdir()? })
    }

    fn git(&self, args: &[&str]) -> Command {
        let mut git = git(self.root, args);
        git.env("GIT_INDEX_FILE", self.folder.path().join("index"));
        git
    }
}

pub fn git(root: &Path, args: &[&str]) -> Command {
    let mut git = command("git", args);
    git.current_dir(root);
    git
}
