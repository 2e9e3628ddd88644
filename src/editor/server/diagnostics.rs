//! Publishes errors and warnings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hakoc::Diagnostic;
use lsp_server::{Message, Notification};
use serde_json::{Value, json};

use super::positions::Text;
use super::workspace::Workspace;

/// What the client has been told, by URI.
#[derive(Default)]
pub struct Published(BTreeMap<String, Report>);

#[derive(Default, PartialEq)]
struct Report {
    version: Option<i64>,
    diagnostics: Vec<Value>,
}

impl Published {
    /// Checks the open documents, and gives the news: all about those, and the errors in what they import.
    pub fn update(&mut self, workspace: &mut Workspace) -> Vec<Message> {
        let mut by_file = BTreeMap::from_iter(workspace.documents().keys().map(|path| (path.clone(), Vec::new())));
        let first_open = by_file.keys().next().cloned().unwrap_or_default();
        let diagnostics = workspace.check(&[], None);
        for diagnostic in diagnostics {
            // One about a whole file, which cannot be read, has to be shown somewhere.
            let path = diagnostic.location.as_ref().map_or(first_open.clone(), |at| PathBuf::from(&at.path));
            if !diagnostic.code.is_warning() || workspace.documents().contains_key(&path) {
                by_file.entry(path).or_default().push(diagnostic);
            }
        }
        let reports = by_file.iter().filter_map(|(path, diagnostics)| report(workspace, path, diagnostics));
        let before = std::mem::replace(&mut self.0, reports.collect());

        let nothing = Report::default();
        let cleared = before.keys().filter(|uri| !self.0.contains_key(*uri)).map(|uri| (uri, &nothing));
        let changed = self.0.iter().filter(|(uri, report)| before.get(*uri) != Some(report));
        cleared.chain(changed).map(|(uri, report)| notification(uri, report)).collect()
    }
}

fn report(workspace: &Workspace, path: &Path, diagnostics: &[Diagnostic]) -> Option<(String, Report)> {
    let text = workspace.text(path).ok()?;
    let version = workspace.documents().get(path).and_then(|document| document.version);
    let diagnostics = diagnostics.iter().map(|diagnostic| describe(diagnostic, &text)).collect();
    Some((text.uri, Report { version, diagnostics }))
}

fn notification(uri: &str, Report { version, diagnostics }: &Report) -> Message {
    let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
    if let Some(version) = version {
        params["version"] = json!(version);
    }
    Notification { method: "textDocument/publishDiagnostics".into(), params }.into()
}

/// A diagnostic in the protocol's form.
pub fn describe(diagnostic: &Diagnostic, text: &Text) -> Value {
    const ERROR: u8 = 1;
    const WARNING: u8 = 2;
    let Diagnostic { code, message, location, related, help, .. } = diagnostic;
    let related = related
        .iter()
        .map(|label| json!({ "location": text.location(label.location.span.range()), "message": label.message }));
    json!({
        "range": text.range(location.as_ref().map_or(0..0, |at| at.span.range())),
        "severity": if code.is_warning() { WARNING } else { ERROR },
        "code": code.as_str(),
        "source": "hakoc",
        "message": help.as_ref().map_or(message.clone(), |help| format!("{message}\n{help}")),
        "relatedInformation": Vec::from_iter(related),
    })
}
