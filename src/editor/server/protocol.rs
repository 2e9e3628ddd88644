//! The parts of the protocol's messages that the server reads.

use lsp_server::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Answer = Result<Value, Refusal>;

pub struct Refusal(pub ErrorCode, pub String);

impl Refusal {
    pub fn failed(message: impl Into<String>) -> Self {
        Self(ErrorCode::RequestFailed, message.into())
    }
}

/// Both count from 0, the character in UTF-16 units.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

/// A document or a folder.
#[derive(Deserialize)]
pub struct Identifier {
    pub uri: String,
    pub version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Initialize {
    root_uri: Option<String>,
    workspace_folders: Option<Vec<Identifier>>,
}

impl Initialize {
    pub fn folders(self) -> Vec<String> {
        match self.workspace_folders {
            Some(folders) if !folders.is_empty() => folders.into_iter().map(|folder| folder.uri).collect(),
            _ => Vec::from_iter(self.root_uri),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DidOpen {
    pub text_document: Opened,
}

#[derive(Deserialize)]
pub struct Opened {
    pub uri: String,
    pub version: Option<i64>,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DidChange {
    pub text_document: Identifier,
    pub content_changes: Vec<WholeText>,
}

#[derive(Deserialize)]
pub struct WholeText {
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InDocument {
    pub text_document: Identifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AtPosition {
    pub text_document: Identifier,
    pub position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InRange {
    pub text_document: Identifier,
    pub range: Range,
}

#[derive(Deserialize)]
pub struct Completion {
    #[serde(flatten)]
    pub at: AtPosition,
    pub context: Option<CompletionContext>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompletionContext {
    pub trigger_character: Option<String>,
}

#[derive(Deserialize)]
pub struct References {
    #[serde(flatten)]
    pub at: AtPosition,
    pub context: ReferenceContext,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReferenceContext {
    pub include_declaration: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rename {
    #[serde(flatten)]
    pub at: AtPosition,
    pub new_name: String,
}

#[derive(Deserialize)]
pub struct Query {
    pub query: String,
}
