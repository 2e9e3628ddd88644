//! How deep each line is: one level for the brackets that a line leaves open, and one for going on with an expression.

use hakoc::ir::TokenKind;

use super::role::{Role, Word};

/// The levels of a token, if it starts a line, and of the comment lines before it.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    pub token: usize,
    pub comments: usize,
}

#[derive(Default)]
pub struct Indentation {
    innermost: Bracket,
    outer: Vec<Bracket>,
}

/// The levels of an open bracket, or of the file.
#[derive(Clone, Copy, Default)]
struct Bracket {
    closer: usize,
    /// That of a line that starts an item: a statement, an element or an argument.
    contents: usize,
    /// That of the line where the current item started.
    item: usize,
    /// That of the current line.
    line: usize,
    /// That of the `}` of a block that opens now. A condition of several lines does not push its block in.
    block: usize,
    /// Whether the current item is a `local`, which goes on after a comma.
    is_local: bool,
}

impl Indentation {
    /// Moves on to the next word.
    pub fn advance(&mut self, previous: Option<Word>, word: Word) -> Levels {
        if word.role == Role::Close {
            let levels = Levels { token: self.innermost.closer, comments: self.innermost.contents };
            self.innermost = self.outer.pop().unwrap_or_default();
            return levels;
        }
        if let Some(previous) = previous.filter(|_| word.token.starts_line) {
            self.innermost.start_line(previous, word);
        }
        self.innermost.is_local |= word.token.kind == TokenKind::Local;
        let Bracket { line, block, .. } = self.innermost;
        if word.role == Role::Open {
            let level = if word.token.kind == TokenKind::OpenBrace { block } else { line };
            let opened =
                Bracket { closer: level, contents: level + 1, item: level, line: level, block: level, is_local: false };
            self.outer.push(std::mem::replace(&mut self.innermost, opened));
        }
        Levels { token: line, comments: line }
    }
}

impl Bracket {
    fn start_line(&mut self, previous: Word, first: Word) {
        let follows_operand = !matches!(previous.role, Role::Separator | Role::Open);
        let continues = matches!(previous.role, Role::Infix | Role::Link | Role::Prefix)
            || previous.token.kind == TokenKind::Colon
            || (previous.token.kind == TokenKind::Comma && self.is_local)
            || (follows_operand && matches!(first.role, Role::Infix | Role::Link | Role::Clause));
        if !continues {
            (self.item, self.line, self.block) = (self.contents, self.contents, self.contents);
            self.is_local = false;
            return;
        }
        self.line = self.item + 1;
        if matches!(previous.token.kind, TokenKind::Assign | TokenKind::Arrow | TokenKind::Colon | TokenKind::Comma) {
            self.block = self.line;
        }
    }
}
