//! The file of accepted counts.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::conditions::Conditions;
use super::history::Code;
use super::measure::Row;

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    format: u32,
    pub code: Code,
    pub conditions: Conditions,
    pub rows: Vec<Row>,
}

impl Baseline {
    pub fn new(code: Code, conditions: Conditions, rows: Vec<Row>) -> Self {
        Self { format: FORMAT, code, conditions, rows }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&fs::read_to_string(path)?);
        read().with_context(|| format!("cannot read the baseline `{}`; `--accept` writes one", path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let Header { format } = serde_json::from_str(text)?;
        ensure!(format == FORMAT, "it has format {format}, and this release reads format {FORMAT}");
        Ok(serde_json::from_str(text)?)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        fs::write(path, serde_json::to_string_pretty(self)? + "\n")
            .with_context(|| format!("cannot write `{}`", path.display()))
    }
}
