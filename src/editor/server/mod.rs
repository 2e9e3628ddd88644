//! The language server. It keeps only the open texts, and compiles them again for every change and every request.
//!
//! This file holds the life cycle, and hands each message to the file that deals with it.

mod completion;
mod diagnostics;
mod file;
mod hover;
mod navigation;
mod positions;
mod protocol;
mod quick_fix;
mod rename;
mod symbols;
mod target;
mod workspace;

use std::io::{self, BufRead, Write};

use hakoc::Reader;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::diagnostics::Published;
use self::protocol::{Answer, DidChange, DidOpen, InDocument, Initialize, Refusal};
use self::workspace::Workspace;
use super::{FormatError, format};

/// Serves until the client says `exit` or goes away. Says whether it had asked for a shutdown by then.
pub fn serve(mut input: impl BufRead, mut output: impl Write) -> io::Result<bool> {
    let mut server = Server::default();
    loop {
        let replies = match Message::read(&mut input) {
            Ok(Some(Message::Notification(notification))) if notification.method == "exit" => break,
            Ok(Some(Message::Notification(notification))) => server.notice(notification),
            Ok(Some(Message::Request(request))) => vec![server.respond(request).into()],
            Ok(Some(Message::Response(_))) => continue,
            Ok(None) => break,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => vec![complaint(&error.to_string())],
            Err(error) => return Err(error),
        };
        replies.iter().try_for_each(|reply| reply.write(&mut output))?;
    }
    Ok(server.is_shut_down)
}

#[derive(Default)]
struct Server {
    /// There is none before `initialize`.
    workspace: Option<Workspace>,
    published: Published,
    is_shut_down: bool,
}

impl Server {
    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        match self.answer(&method, params) {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn answer(&mut self, method: &str, params: Value) -> Answer {
        if self.is_shut_down {
            return Err(Refusal(ErrorCode::InvalidRequest, "the server is shut down".into()));
        }
        let Some(workspace) = &mut self.workspace else {
            if method != "initialize" {
                return Err(Refusal(ErrorCode::ServerNotInitialized, "`initialize` comes first".into()));
            }
            self.workspace = Some(Workspace::new(parse::<Initialize>(params)?.folders()));
            return Ok(introduction());
        };
        match method {
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            "textDocument/codeAction" => quick_fix::code_actions(workspace, parse(params)?),
            "textDocument/completion" => completion::complete(workspace, parse(params)?),
            "textDocument/definition" => navigation::definition(workspace, parse(params)?),
            "textDocument/documentSymbol" => symbols::of_document(workspace, parse(params)?),
            "textDocument/formatting" => formatting(workspace, parse(params)?),
            "textDocument/hover" => hover::hover(workspace, parse(params)?),
            "textDocument/prepareRename" => rename::prepare(workspace, parse(params)?),
            "textDocument/references" => navigation::references(workspace, parse(params)?),
            "textDocument/rename" => rename::rename(workspace, parse(params)?),
            "workspace/symbol" => Ok(symbols::of_workspace(workspace, parse(params)?)),
            _ => Err(Refusal(ErrorCode::MethodNotFound, format!("hakoc does not answer `{method}`"))),
        }
    }

    fn notice(&mut self, Notification { method, params }: Notification) -> Vec<Message> {
        let Some(workspace) = self.workspace.as_mut().filter(|_| !self.is_shut_down) else { return Vec::new() };
        let applied = match method.as_str() {
            "textDocument/didOpen" => parse(params).map(|DidOpen { text_document: opened }| {
                workspace.open(opened.uri, opened.version, opened.text);
            }),
            "textDocument/didChange" => parse(params).map(|DidChange { text_document, mut content_changes }| {
                if let Some(last) = content_changes.pop() {
                    workspace.open(text_document.uri, text_document.version, last.text);
                }
            }),
            "textDocument/didClose" => parse(params).map(|InDocument { text_document }| {
                workspace.close(&text_document.uri);
            }),
            // A file that is not open may have changed.
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => Ok(()),
            _ => return Vec::new(),
        };
        match applied {
            Ok(()) => self.published.update(workspace),
            Err(Refusal(_, message)) => vec![complaint(&format!("{method}: {message}"))],
        }
    }
}

fn introduction() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "serverInfo": { "name": "hakoc", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "completionProvider": { "triggerCharacters": [".", ":", "/"] },
            "definitionProvider": true,
            "documentFormattingProvider": true,
            "documentSymbolProvider": true,
            "hoverProvider": true,
            "referencesProvider": true,
            "renameProvider": { "prepareProvider": true },
            "workspaceSymbolProvider": true,
        },
    })
}

/// A text with a syntax error gets no edit; its diagnostics say why.
fn formatting(workspace: &Workspace, InDocument { text_document }: InDocument) -> Answer {
    let text = workspace.text(&workspace.path_of(&text_document.uri))?;
    let old = text.code();
    let new = match format(&mut Reader::default(), &text.uri, old) {
        Ok(new) => new,
        Err(FormatError::Syntax(_)) => return Ok(Value::Null),
        Err(error) => return Err(Refusal::failed(error.to_string())),
    };
    Ok(if new == old { json!([]) } else { json!([text.edit(0..old.len(), &new)]) })
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(params).map_err(|error| Refusal(ErrorCode::InvalidParams, error.to_string()))
}

/// Tells the client of a message that cannot be answered.
fn complaint(message: &str) -> Message {
    const ERROR: u8 = 1;
    Notification::new("window/logMessage".into(), json!({ "type": ERROR, "message": message })).into()
}
