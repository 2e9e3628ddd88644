//! The language server. It keeps only the open texts, and compiles them again for every change and every request.
//!
//! This file holds the life cycle, and hands each message to the file that deals with it.

mod completion;
mod diagnostics;
mod excerpt;
mod file;
mod formatting;
mod hover;
mod navigation;
mod positions;
mod protocol;
mod quick_fix;
mod rename;
mod symbols;
mod target;
mod transport;
mod workspace;

use std::io::{self, BufRead, Write};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::diagnostics::Published;
use self::protocol::{Answer, DidChange, DidOpen, InDocument, Initialize, Refusal};
use self::workspace::Workspace;

/// Serves until the client says `exit` or goes away. Says whether it had asked for a shutdown by then.
pub fn serve(mut input: impl BufRead, mut output: impl Write) -> io::Result<bool> {
    let mut server = Server::default();
    while let Some(message) = transport::read(&mut input)? {
        let replies = match message {
            Ok(Message::Notification(notification)) if notification.method == "exit" => break,
            Ok(Message::Notification(notification)) => server.notice(notification),
            Ok(Message::Request(request)) => vec![server.respond(request).into()],
            Ok(Message::Response(_)) => continue,
            Err(error) => vec![complaint(&format!("a message is malformed: {error}"))],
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
    client_can_watch: bool,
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
            let watching = &params["capabilities"]["workspace"]["didChangeWatchedFiles"];
            self.client_can_watch = watching["dynamicRegistration"] == true;
            self.workspace = Some(Workspace::new(parse::<Initialize>(params)?.folders()));
            return Ok(introduction());
        };
        if let Some(uri) = params["textDocument"]["uri"].as_str() {
            workspace.focus(uri);
        }
        match method {
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            "textDocument/codeAction" => quick_fix::code_actions(workspace, parse(params)?),
            "textDocument/completion" => completion::complete(workspace, parse(params)?),
            "textDocument/definition" => navigation::definition(workspace, parse(params)?),
            "textDocument/documentSymbol" => symbols::of_document(workspace, parse(params)?),
            "textDocument/formatting" => formatting::edits(workspace, parse(params)?),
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
            "initialized" if self.client_can_watch => return vec![request_to_watch()],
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

/// Asks to hear of the files that change outside the editor.
fn request_to_watch() -> Message {
    let registration = json!({
        "id": "files",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": { "watchers": [{ "globPattern": "**/*.{hako,nyash,toml}" }] },
    });
    Request::new(0.into(), "client/registerCapability".into(), json!({ "registrations": [registration] })).into()
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(params).map_err(|error| Refusal(ErrorCode::InvalidParams, error.to_string()))
}

/// Tells the client of a message that cannot be answered.
fn complaint(message: &str) -> Message {
    const ERROR: u8 = 1;
    Notification::new("window/logMessage".into(), json!({ "type": ERROR, "message": message })).into()
}
