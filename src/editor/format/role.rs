//! The part that each token plays in the layout, where its kind alone does not tell.

use hakoc::Syntax;
use hakoc::ir::{DeclarationKind, FunctionKind, Lexeme, Metadata, MetadataKind, TokenKind};

/// Names that are keywords in some places, where an operand follows them.
const CONTEXTUAL_KEYWORDS: [&str; 7] = ["await", "catch", "ensures", "guard", "in", "invariant", "requires"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A name or a literal.
    Operand,
    Keyword,
    /// A word that is written both with and without a space before a bracket, as `loop(` and `catch (`.
    LooseKeyword,
    /// `requires`, `ensures` or `uses` after a signature.
    Clause,
    Prefix,
    Infix,
    /// `.` and the like, with no space on either side.
    Link,
    /// `,`, `;`, or the `:` after a key or a name.
    Separator,
    /// The `>` of type arguments.
    TypeEnd,
    Open,
    Close,
}

#[derive(Clone, Copy)]
pub struct Word {
    pub token: Lexeme,
    pub role: Role,
}

/// The tokens of a text without errors, with their roles.
pub fn words<'a>(text: &'a str, syntax: &'a Syntax) -> impl Iterator<Item = Word> {
    let mut casting = Casting {
        text,
        syntax,
        metadata: &syntax.metadata,
        previous: Role::Separator,
        open_conditionals: 0,
        outer_conditionals: Vec::new(),
        in_new_type: false,
    };
    syntax.tokens.iter().enumerate().map(move |(index, &token)| {
        casting.previous = casting.role(index);
        Word { token, role: casting.previous }
    })
}

struct Casting<'a> {
    text: &'a str,
    syntax: &'a Syntax,
    /// That which does not end before the token at hand.
    metadata: &'a [Metadata],
    previous: Role,
    /// How many `?` wait for their `:` in the innermost bracket, and in those around it.
    open_conditionals: usize,
    outer_conditionals: Vec<usize>,
    /// Between a `new` and its `(`.
    in_new_type: bool,
}

impl Casting<'_> {
    fn role(&mut self, index: usize) -> Role {
        use TokenKind::*;
        let token = self.syntax.tokens[index];
        while self.metadata.first().is_some_and(|metadata| metadata.span.end <= token.span.start) {
            self.metadata = &self.metadata[1..];
        }
        match token.kind {
            Number | String | True | False | Null | Me => Role::Operand,
            kind if kind.is_word() => self.role_of_word(index),
            OpenParen | OpenBracket | OpenBrace | OpenMap => {
                self.in_new_type &= token.kind == OpenBracket;
                self.outer_conditionals.push(std::mem::take(&mut self.open_conditionals));
                Role::Open
            }
            CloseParen | CloseBracket | CloseBrace => {
                self.open_conditionals = self.outer_conditionals.pop().unwrap_or_default();
                Role::Close
            }
            Question => {
                self.open_conditionals += 1;
                Role::Infix
            }
            Colon if self.open_conditionals > 0 => {
                self.open_conditionals -= 1;
                Role::Infix
            }
            Comma | Semicolon | Colon => Role::Separator,
            Dot | SafeDot | Path | DotDot => Role::Link,
            At | Bang | Tilde => Role::Prefix,
            // In a transition, this starts the `->`.
            Minus if self.is_in_type(token) || self.is_sign(index) => Role::Prefix,
            Lt if self.is_in_type(token) => Role::Link,
            Gt | Shr | Ge if self.previous != Role::Prefix && self.is_in_type(token) => Role::TypeEnd,
            _ => Role::Infix,
        }
    }

    fn role_of_word(&mut self, index: usize) -> Role {
        let token = self.syntax.tokens[index];
        let next = self.syntax.tokens.get(index + 1);
        if self.previous == Role::Link && self.syntax.tokens[index - 1].kind != TokenKind::DotDot {
            return Role::Operand;
        }
        match token.kind {
            TokenKind::Name if next.is_some_and(|&next| self.starts_clause(next)) => Role::Clause,
            TokenKind::Name if CONTEXTUAL_KEYWORDS.contains(&&self.text[token.span.range()]) => Role::LooseKeyword,
            TokenKind::Name => Role::Operand,
            TokenKind::Loop => Role::LooseKeyword,
            _ if next.is_some_and(|next| next.kind == TokenKind::OpenParen) && self.names_method(token) => {
                Role::Operand
            }
            TokenKind::And | TokenKind::Or => Role::Infix,
            TokenKind::New => {
                self.in_new_type = next.is_some_and(|next| next.kind == TokenKind::Name);
                Role::Keyword
            }
            _ => Role::Keyword,
        }
    }

    /// Whether a reserved word is the name in a method's declaration.
    fn names_method(&self, token: Lexeme) -> bool {
        // The script is declared last, wherever it starts.
        let declarations = &self.syntax.declarations;
        let found = declarations.binary_search_by_key(&token.span.start, |declaration| match declaration.kind {
            DeclarationKind::Function(FunctionKind::Script) => u32::MAX,
            _ => declaration.pos.0,
        });
        found.is_ok()
    }

    fn starts_clause(&self, token: Lexeme) -> bool {
        self.metadata.first().is_some_and(|metadata| {
            metadata.span.start == token.span.start
                && matches!(metadata.kind, MetadataKind::Requires | MetadataKind::Ensures | MetadataKind::Uses)
        })
    }

    fn is_in_type(&self, token: Lexeme) -> bool {
        let holds_token = |metadata: &Metadata| {
            metadata.span.start <= token.span.start
                && !matches!(metadata.kind, MetadataKind::Requires | MetadataKind::Ensures | MetadataKind::Invariant)
        };
        self.in_new_type || self.metadata.first().is_some_and(holds_token)
    }

    /// Whether a `-` negates, and does not subtract.
    fn is_sign(&self, index: usize) -> bool {
        let tokens = &self.syntax.tokens;
        match self.previous {
            Role::Operand => false,
            Role::Close => tokens[index].starts_line && tokens[index - 1].kind == TokenKind::CloseBrace,
            // It may be a variable, so the author's spacing decides.
            Role::LooseKeyword => {
                let touches_next = tokens.get(index + 1).is_some_and(|next| next.span.start == tokens[index].span.end);
                touches_next && tokens[index - 1].span.end < tokens[index].span.start
            }
            _ => true,
        }
    }
}
