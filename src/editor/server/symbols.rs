//! The outline of a document, and the search for a declaration in all files.

use std::ops::Range;

use hakoc::ir::{BoxKind, DeclarationKind, FunctionKind, MetadataKind, TokenKind};
use serde_json::{Value, json};

use super::file::File;
use super::protocol::{Answer, InDocument, Query};
use super::workspace::Workspace;

/// A short query matches nearly everything, and the client asks again as it grows.
const MAX_MATCHES: usize = 1000;

/// The protocol's numbers.
#[derive(Clone, Copy)]
enum SymbolKind {
    Class = 5,
    Method = 6,
    Property = 7,
    Field = 8,
    Enum = 10,
    Interface = 11,
    Function = 12,
    Constant = 14,
    EnumMember = 22,
    Struct = 23,
}

struct Symbol {
    token: usize,
    kind: SymbolKind,
    members: Vec<Symbol>,
}

pub fn of_document(workspace: &Workspace, InDocument { text_document }: InDocument) -> Answer {
    let file = File::read(workspace, &workspace.path_of(&text_document.uri))?;
    Ok(outline(&file).iter().map(|symbol| describe(&file, symbol)).collect())
}

/// The symbols whose names contain the query, in any case.
pub fn of_workspace(workspace: &Workspace, Query { query }: Query) -> Value {
    let query = query.to_lowercase();
    let matches = |text: &str| text.to_lowercase().contains(&query);
    let paths = workspace.all_files();
    let texts = paths.iter().filter_map(|path| workspace.text(path).ok()).filter(|text| matches(text.code()));
    let found = texts.map(File::of).flat_map(|file| {
        let mut found = Vec::new();
        for outer in &outline(&file) {
            let members = outer.members.iter().map(|member| (member, file.spelling(outer.token)));
            let all = std::iter::once((outer, "")).chain(members);
            found.extend(all.filter(|(symbol, _)| matches(file.spelling(symbol.token))).map(|(symbol, container)| {
                json!({
                    "name": file.spelling(symbol.token),
                    "kind": symbol.kind as u8,
                    "containerName": container,
                    "location": file.text.location(file.range(symbol.token)),
                })
            }));
        }
        found
    });
    found.take(MAX_MATCHES).collect()
}

fn outline(file: &File) -> Vec<Symbol> {
    let mut outline: Vec<Symbol> = Vec::new();
    for declaration in &file.declarations {
        let (Some(kind), Some(token)) = (kind_of(declaration.kind), file.token_starting_at(declaration.pos)) else {
            continue;
        };
        let symbol = Symbol { token, kind, members: Vec::new() };
        match (kind, outline.last_mut()) {
            // The payload of a variant.
            (SymbolKind::Field, Some(Symbol { kind: SymbolKind::Enum, .. })) => {}
            (SymbolKind::Method | SymbolKind::Property | SymbolKind::Field | SymbolKind::EnumMember, Some(owner)) => {
                owner.members.push(symbol);
            }
            _ => outline.push(symbol),
        }
    }
    outline
}

fn kind_of(declared: DeclarationKind) -> Option<SymbolKind> {
    use DeclarationKind::*;
    Some(match declared {
        Box(BoxKind::Enum) => SymbolKind::Enum,
        Box(BoxKind::Variant) => SymbolKind::EnumMember,
        Box(BoxKind::Interface) => SymbolKind::Interface,
        Box(BoxKind::Record) => SymbolKind::Struct,
        Box(BoxKind::Table) => SymbolKind::Constant,
        Box(_) => SymbolKind::Class,
        Field | WeakField => SymbolKind::Field,
        Function(FunctionKind::Free) => SymbolKind::Function,
        Function(FunctionKind::Method | FunctionKind::StaticMethod) | Delegate(..) => SymbolKind::Method,
        Function(FunctionKind::Getter | FunctionKind::Once | FunctionKind::BirthOnce) => SymbolKind::Property,
        Function(_) | Using(_) | Parent | Entry(_) | Metadata(_) => return None,
    })
}

fn describe(file: &File, symbol: &Symbol) -> Value {
    json!({
        "name": file.spelling(symbol.token),
        "kind": symbol.kind as u8,
        "range": file.text.range(extent(file, symbol.token)),
        "selectionRange": file.text.range(file.range(symbol.token)),
        "children": Vec::from_iter(symbol.members.iter().map(|member| describe(file, member))),
    })
}

/// From a declaration's name to the end of its block, or else of its header.
fn extent(file: &File, name: usize) -> Range<usize> {
    use MetadataKind::*;
    let is_clause = |token| matches!(file.metadata_at(token), Some(Requires | Ensures | Uses));
    let is_type = |token| matches!(file.metadata_at(token), Some(Type | TypeParameters | Implements));
    let mut range = file.range(name);
    let mut depth = 0;
    for (index, token) in file.tokens.iter().enumerate().skip(name + 1) {
        let is_next = match token.kind {
            TokenKind::OpenBrace => false,
            TokenKind::Comma | TokenKind::Semicolon => true,
            kind => token.starts_line || kind.is_closer(),
        };
        // The keyword of a clause stands before its metadata.
        if depth == 0 && is_next && !(is_type(index) || is_clause(index) || is_clause(index + 1)) {
            break;
        }
        (range.end, depth) = (token.span.range().end, token.kind.depth_after(depth));
        if depth == 0 && token.kind == TokenKind::CloseBrace {
            break;
        }
    }
    range
}
