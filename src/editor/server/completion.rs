//! Offers the names that can stand at the cursor. It goes by tokens, as the code there rarely parses.

use std::collections::BTreeMap;
use std::ops::Range;

use hakoc::ir::{BoxKind, DeclarationKind, FunctionKind, TokenKind};
use hakoc::{BuiltinForm, Definition, FileScope, LibraryEntry, Reader};
use serde_json::{Value, json};

use super::protocol::{Answer, Completion};
use super::target::{Cursor, bare_methods, receiver};
use super::workspace::Workspace;
use crate::editor::comments::ends_in_comment;
use crate::editor::{LINE_ENDS, is_source};

/// The protocol's numbers.
#[derive(Clone, Copy)]
enum ItemKind {
    Method = 2,
    Function = 3,
    Field = 5,
    Variable = 6,
    Class = 7,
    Module = 9,
    Folder = 19,
    EnumMember = 20,
}

/// By label. Of two with one label, the first counts.
#[derive(Default)]
struct Items(BTreeMap<String, (ItemKind, Option<LibraryEntry>)>);

pub fn complete(workspace: &mut Workspace, Completion { at, context }: Completion) -> Answer {
    let cursor = Cursor::new(workspace, &at)?;
    workspace.check_as(&cursor.path, with_brackets_closed(&cursor));
    let code = cursor.file.text.code();
    let tokens = &cursor.file.tokens;
    let mut items = Items::default();
    if let Some(typed) = import_target(&code[..cursor.offset]) {
        items.add_modules(workspace, &cursor, typed);
        return Ok(items.replacing(&cursor, cursor.offset - typed.trim_start_matches('"').len()..cursor.offset));
    }

    // The index that the word at the cursor has, or will have.
    let mut token = tokens.partition_point(|token| token.span.range().start < cursor.offset);
    let mut start = cursor.offset;
    match tokens[..token].last() {
        Some(last) if last.kind.is_word() && last.span.range().end >= cursor.offset => {
            (token, start) = (token - 1, last.span.range().start);
        }
        // Nothing is offered in a literal or a comment.
        last => match code.get(last.map_or(0, |last| last.span.range().end)..cursor.offset) {
            Some("") if last.is_some_and(|last| last.kind == TokenKind::Error) => return Ok(json!([])),
            Some(gap) if !ends_in_comment(gap) => {}
            _ => return Ok(json!([])),
        },
    }
    let Some(scope) = cursor.scope(workspace) else { return Ok(json!([])) };
    match cursor.file.kind_before(token) {
        // The start of a fraction.
        Some(TokenKind::Dot)
            if start == cursor.offset && cursor.file.kind_before(token - 1) == Some(TokenKind::Number) => {}
        _ if cursor.file.is_member(token) => items.add_members(&cursor, token, &scope),
        // A character sets off completion only for the sake of members and paths.
        _ if context.is_some_and(|context| context.trigger_character.is_some()) => {}
        Some(TokenKind::New) => items.add_boxes(&scope),
        _ => items.add_names(&code[..start], bare_methods(&cursor.file, token, &scope), &scope),
    }
    Ok(items.replacing(&cursor, start..cursor.offset))
}

/// The text with the brackets closed that were just typed, which would hide every later declaration.
fn with_brackets_closed(cursor: &Cursor) -> String {
    let Cursor { file, offset, .. } = cursor;
    let code = file.text.code();
    let tokens = &file.tokens;
    let unclosed = tokens.iter().fold(0, |depth, token| token.kind.depth_after(depth));
    let next = tokens.partition_point(|token| token.span.range().end <= *offset);
    let next_line = (next..tokens.len()).find(|&token| tokens[token].starts_line);
    let indentation = |token| file.gap_before(file.first_on_line(token)).rsplit(LINE_ENDS).next().map_or(0, str::len);
    // A block of an earlier line is meant to stay open if the next line is indented as its contents or its end.
    let ends_here = |&bracket: &usize| {
        tokens[bracket].kind != TokenKind::OpenBrace
            || !code[file.range(bracket).end..*offset].contains(LINE_ENDS)
            || next_line.is_none_or(|line| {
                indentation(line) + usize::from(tokens[line].kind.is_closer()) <= indentation(bracket)
            })
    };
    let closers =
        file.open_brackets(next).take(unclosed).take_while(ends_here).map(|bracket| match tokens[bracket].kind {
            TokenKind::OpenParen => ')',
            TokenKind::OpenBracket => ']',
            _ => '}',
        });
    [&code[..*offset], &String::from_iter(closers), &code[*offset..]].concat()
}

/// What has been typed of the target of a `using`, if a text ends in one.
fn import_target(before: &str) -> Option<&str> {
    let line = before.rsplit(LINE_ENDS).next()?.trim_start();
    let typed = line.strip_prefix("using")?.strip_prefix([' ', '\t'])?.trim_start();
    let is_over = typed.strip_prefix('"').map_or(typed.contains(char::is_whitespace), |path| path.contains('"'));
    (!is_over).then_some(typed)
}

impl Items {
    fn add(&mut self, label: &str, kind: ItemKind, builtin: Option<LibraryEntry>) {
        self.0.entry(label.to_owned()).or_insert((kind, builtin));
    }

    fn add_definition(&mut self, label: &str, definition: Definition) {
        let kind = match definition.kind {
            DeclarationKind::Box(BoxKind::Variant) => ItemKind::EnumMember,
            DeclarationKind::Box(_) => ItemKind::Class,
            DeclarationKind::Function(FunctionKind::Free) => ItemKind::Function,
            DeclarationKind::Function(FunctionKind::Method | FunctionKind::StaticMethod) => ItemKind::Method,
            _ => ItemKind::Field,
        };
        self.add(label, kind, None);
    }

    /// Those of a form whose names start with `qualifier`, each up to its next dot.
    fn add_builtins(&mut self, form: BuiltinForm, qualifier: &str) {
        let kind = match form {
            BuiltinForm::Function => ItemKind::Function,
            BuiltinForm::Constructor => ItemKind::Class,
            BuiltinForm::Method => ItemKind::Method,
        };
        for entry in LibraryEntry::all().filter(|entry| entry.form == form) {
            for name in entry.names.iter().filter_map(|name| name.strip_prefix(qualifier)) {
                match name.split_once('.') {
                    Some((namespace, _)) => self.add(namespace, ItemKind::Module, None),
                    None => self.add(name, kind, Some(entry.clone())),
                }
            }
        }
    }

    fn add_names(&mut self, before: &str, methods: Vec<Definition>, scope: &FileScope) {
        for variable in Reader::default().variables_at_end(before) {
            self.add(&variable, ItemKind::Variable, None);
        }
        for method in methods.into_iter().filter(|method| method.name != "birth") {
            self.add_definition(method.name, method);
        }
        for (name, definition) in scope.definitions().filter(|(name, _)| !name.contains("::")) {
            self.add_definition(name, definition);
        }
        self.add_builtins(BuiltinForm::Function, "");
        self.add_builtins(BuiltinForm::Constructor, "");
    }

    fn add_boxes(&mut self, scope: &FileScope) {
        for (name, definition) in scope.definitions() {
            // `new` takes no alias.
            if matches!(definition.kind, DeclarationKind::Box(BoxKind::Instance)) && name == definition.name {
                self.add_definition(name, definition);
            }
        }
        self.add_builtins(BuiltinForm::Constructor, "");
    }

    fn add_members(&mut self, cursor: &Cursor, token: usize, scope: &FileScope) {
        if let Some(owner) = receiver(&cursor.file, token, scope) {
            for member in scope.members(owner).into_iter().filter(|member| member.name != "birth") {
                self.add_definition(member.name, member);
            }
            return;
        }
        let qualifier = cursor.file.qualifier(token);
        if let Some(receiver) = qualifier.strip_suffix('.') {
            self.add_builtins(BuiltinForm::Function, &qualifier);
            for entry in LibraryEntry::all().filter(|entry| entry.receivers.contains(&receiver)) {
                self.add(entry.names[0], ItemKind::Method, Some(entry));
            }
        }
        if self.0.is_empty() {
            self.add_builtins(BuiltinForm::Method, "");
        }
    }

    /// The manifest's modules, and the files in the folder that has been typed so far.
    fn add_modules(&mut self, workspace: &Workspace, cursor: &Cursor, typed: &str) {
        let is_path = typed.starts_with(['"', '.']) || typed.contains('/');
        if !is_path {
            for name in workspace.compiler().module_names(&cursor.path) {
                self.add(&name, ItemKind::Module, None);
            }
        }
        let typed = typed.trim_start_matches('"');
        let separator = if is_path { '/' } else { '.' };
        let qualifier = typed.trim_end_matches(|next| next != separator);
        let folder = cursor.path.parent().unwrap_or(&cursor.path).join(qualifier.replace(separator, "/"));
        for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let name = if is_path || path.is_dir() { path.file_name() } else { path.file_stem() };
            let Some(name) = name.and_then(|name| name.to_str()).filter(|name| !name.starts_with('.')) else {
                continue;
            };
            if path.is_dir() {
                self.add(&format!("{qualifier}{name}"), ItemKind::Folder, None);
            } else if is_source(&path) && path != cursor.path {
                self.add(&format!("{qualifier}{name}"), ItemKind::Module, None);
            }
        }
    }

    fn replacing(self, cursor: &Cursor, typed: Range<usize>) -> Value {
        let range = cursor.file.text.range(typed);
        let describe = |(label, (kind, builtin)): (String, (ItemKind, Option<LibraryEntry>))| {
            let mut item =
                json!({ "label": label, "kind": kind as u8, "textEdit": { "range": range, "newText": label } });
            if let Some(entry) = builtin {
                item["detail"] = entry.parameters.into();
                item["documentation"] = json!({ "kind": "markdown", "value": entry.meaning });
            }
            item
        };
        self.0.into_iter().map(describe).collect()
    }
}
