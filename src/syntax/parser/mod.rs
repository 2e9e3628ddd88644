//! A recursive-descent parser with precedence climbing. This file holds its state, scopes and error recovery.

mod expr;
mod handler;
mod item;
mod member;
mod metadata;
mod pattern;
mod primary;
mod stmt;

use la_arena::Idx;

use super::ast::{self, Arm, Ast, Block, Branch, Expr, ExprId, Exprs, Name, NameId, Role, Stmt};
use super::brackets::find_unbalanced;
use super::kind::Kind;
use super::lexer::{LexBuffers, Lexer};
use super::token::Token;
use super::{Boundary, Chunk, Declaration, DeclarationKind};
use crate::base::limits::{MAX_ERRORS_PER_FILE, MAX_NESTING};
use crate::base::{Code, Constant, Interner, List, Pos, Problem, Symbol, known};

/// What a parser reuses from file to file.
#[derive(Default)]
pub(crate) struct ParseBuffers {
    function: Ast,
    script: Ast,
    pending: Pending,
    pub(super) lexing: LexBuffers,
}

impl ParseBuffers {
    /// The trees of the last function and of the script, as far as they were parsed.
    pub fn last_trees(&self) -> [&Ast; 2] {
        [&self.function, &self.script]
    }

    /// Makes the buffers fit for another interner, or for one that has been reset.
    pub fn forget_symbols(&mut self) {
        self.lexing.forget_symbols();
    }
}

/// The items of lists that are still open. Lists nest, so each takes the top of its stack when it ends.
#[derive(Default)]
struct Pending {
    stmts: Vec<Stmt>,
    exprs: Vec<ExprId>,
    branches: Vec<Branch>,
    arms: Vec<Arm>,
}

/// A function without syntax errors, and what the next stages need to go on with it.
pub(crate) struct ParsedFunction<'p> {
    pub ast: &'p Ast,
    pub root: Idx<ast::Function>,
    /// The name of its box, unless that began in another chunk.
    pub owner: Option<Symbol>,
    /// The declarations of the chunk so far. The last is that of this function.
    pub declarations: &'p [Declaration],
    pub symbols: &'p mut Interner,
    pub problems: &'p mut Vec<Problem>,
}

/// How the parse of a chunk ended.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// Where it stopped, if that is a place where another chunk could start.
    pub end: Option<Boundary>,
    pub has_script: bool,
    /// Whether a syntax error may have hidden declarations that other code names.
    pub damaged: bool,
}

pub(crate) struct Parser<'a> {
    lexer: Lexer<'a>,
    /// These two are touched for every token, so the parser holds them itself until it is dropped.
    ast: Ast,
    pending: Pending,
    homes: (&'a mut Ast, &'a mut Pending),
    /// Top-level statements stand between declarations, so their tree is set aside while those are parsed.
    script_ast: &'a mut Ast,
    declarations: &'a mut Vec<Declaration>,
    context: Context,
    script: Option<Context>,
    script_has_errors: bool,
    chunk_end: usize,
    in_box: bool,
    /// In an interface, methods need no body.
    in_interface: bool,
    owner: Option<Symbol>,
    /// How many `public { … }` blocks are open.
    visibility_blocks: u32,
    syntax_errors: usize,
    gave_up: bool,
    outcome: Outcome,
}

/// What the code at the current token stands in.
#[derive(Clone, Copy, Default)]
struct Context {
    nesting: u32,
    scope_depth: u16,
    /// Whether the innermost scope has anything to undo at its end.
    scope_used: bool,
    in_loop: bool,
    in_handler: bool,
    in_expression: bool,
    /// After a `fini { … }` of an enclosing block.
    protected: bool,
    place: Place,
}

/// What may follow the expression at hand, outside any bracket of its own.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Anywhere,
    /// The head of `if`, `loop` or `match`, where `name {` starts the block and not a record.
    Head,
    /// After the `=>` of a property, where a `catch` is that of the whole property.
    Property,
}

/// What the parser goes back to after an error.
struct Checkpoint {
    context: Context,
    heights: [usize; 3],
}

/// The error is already among the problems.
struct Reported;

type Parse<T> = Result<T, Reported>;

impl<'a> Parser<'a> {
    pub fn new(
        text: &'a str,
        chunk: Chunk,
        buffers: &'a mut ParseBuffers,
        symbols: &'a mut Interner,
        declarations: &'a mut Vec<Declaration>,
        problems: &'a mut Vec<Problem>,
    ) -> Self {
        let ParseBuffers { function, script, pending, lexing } = buffers;
        pending.truncate(0, [0; 3]);
        let mut lexer = Lexer::new(text, symbols, problems, lexing);
        lexer.seek(chunk.start.offset);
        Self {
            lexer,
            ast: std::mem::take(function),
            pending: std::mem::take(pending),
            homes: (function, pending),
            script_ast: script,
            declarations,
            context: Context::default(),
            script: None,
            script_has_errors: false,
            chunk_end: chunk.end,
            in_box: chunk.start.in_box,
            in_interface: false,
            owner: None,
            visibility_blocks: 0,
            syntax_errors: 0,
            gave_up: false,
            outcome: Outcome::default(),
        }
    }

    /// Parses up to the end of the next function that has no syntax error. The script, if any, comes last.
    #[inline(never)]
    pub fn next_function(&mut self) -> Option<ParsedFunction<'_>> {
        let (root, is_script) = loop {
            let token = self.token();
            if token.kind == Kind::End || token.pos.offset() >= self.chunk_end || self.gave_up {
                break (self.finish_script()?, true);
            }
            let errors = self.syntax_errors;
            self.context = Context::default();
            match self.recovering(&self.checkpoint(), if self.in_box { Self::member } else { Self::item }) {
                Some(Some((name, root))) => {
                    let ast::Function { kind, pos, .. } = self.ast.functions[root];
                    self.declare(DeclarationKind::Function(kind), name, pos);
                    if self.syntax_errors == errors {
                        break (root, false);
                    }
                }
                Some(None) => {}
                None => self.outcome.damaged |= !self.in_box,
            }
        };
        let ast = if is_script { &*self.script_ast } else { &self.ast };
        let Self { declarations, lexer: Lexer { symbols, problems, .. }, .. } = self;
        Some(ParsedFunction { ast, root, owner: self.owner.filter(|_| self.in_box), declarations, symbols, problems })
    }

    /// Ends the chunk, once [`Self::next_function`] has nothing more.
    pub fn finish(&mut self) -> Outcome {
        let at = self.token();
        if at.kind == Kind::End && self.in_box && !self.gave_up {
            self.expected("`}`");
        }
        if self.syntax_errors == 0 {
            let offset = if at.kind == Kind::End { usize::MAX } else { at.pos.offset() };
            self.outcome.end = (self.visibility_blocks == 0).then_some(Boundary { offset, in_box: self.in_box });
        } else if self.chunk_end == usize::MAX
            && self.lexer.problems.iter().all(|problem| problem.code != Code::TooDeep)
        {
            self.blame_brackets();
        }
        self.outcome
    }

    /// After a missing bracket or quote every other error is noise, unless a stray character took its place.
    fn blame_brackets(&mut self) {
        let mut problems = std::mem::take(self.lexer.problems);
        let is_cause = |problem: &Problem| problem.code == Code::StrayCharacter;
        if let Some(unbalanced) = find_unbalanced(&mut self.lexer) {
            self.outcome.damaged = true;
            problems.retain(|problem| is_cause(problem) || problem.pos < unbalanced.pos);
            if !problems.iter().any(is_cause) {
                problems.push(unbalanced);
            }
        }
        *self.lexer.problems = problems;
    }

    // Tokens.

    #[inline]
    fn token(&self) -> Token {
        self.lexer.token()
    }

    #[inline]
    fn at(&self, kind: Kind) -> bool {
        self.lexer.token().kind == kind
    }

    /// Moves past the current token and gives its position.
    #[inline(always)]
    fn bump(&mut self) -> Pos {
        let pos = self.lexer.token().pos;
        self.lexer.advance();
        pos
    }

    #[inline(always)]
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    fn eat_word(&mut self, word: Symbol) -> bool {
        self.token().is(word) && self.eat(Kind::Name)
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Parse<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(kind.describe())) }
    }

    fn expect_word(&mut self, word: Symbol) -> Parse<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{}`", &self.lexer.symbols[word]))) }
    }

    /// A name that is not reserved. `what` describes it for the error.
    #[inline]
    fn name(&mut self, what: &str) -> Parse<(Symbol, Pos)> {
        if self.at(Kind::Name) { Ok((self.token().word(), self.bump())) } else { Err(self.expected(what)) }
    }

    /// Any word, reserved or not.
    #[inline]
    fn word(&mut self, what: &str) -> Parse<(Symbol, Pos)> {
        if self.token().kind.is_word() { Ok((self.token().word(), self.bump())) } else { Err(self.expected(what)) }
    }

    /// Interns `Enum::Variant`.
    fn qualify(&mut self, owner: Symbol, name: Symbol) -> Symbol {
        let Lexer { scratch, symbols, .. } = &mut self.lexer;
        scratch.clear();
        scratch.extend([&symbols[owner], "::", &symbols[name]]);
        symbols.intern(scratch)
    }

    /// Parses items up to and including `closer`. Commas between them are optional.
    #[inline(always)]
    fn until(&mut self, closer: Kind, mut item: impl FnMut(&mut Self) -> Parse<()>) -> Parse<()> {
        while !self.eat(closer) {
            item(self)?;
            self.eat(Kind::Comma);
        }
        Ok(())
    }

    // Nodes.

    #[inline(always)]
    fn add(&mut self, expr: Expr, pos: Pos) -> ExprId {
        self.ast.positions.push(pos);
        self.ast.exprs.alloc(expr)
    }

    fn literal(&mut self, value: Constant, pos: Pos) -> ExprId {
        self.add(Expr::Literal(value), pos)
    }

    #[inline]
    fn finish_exprs(&mut self, base: usize) -> Exprs {
        List::take(&mut self.ast.expr_lists, &mut self.pending.exprs, base)
    }

    #[inline]
    fn finish_block(&mut self, base: usize) -> Block {
        List::take(&mut self.ast.stmts, &mut self.pending.stmts, base)
    }

    fn block_of(&mut self, stmt: Stmt) -> Block {
        List::collect(&mut self.ast.stmts, [stmt])
    }

    fn declare(&mut self, kind: DeclarationKind, name: Symbol, pos: Pos) {
        self.declarations.push(Declaration { kind, name, pos });
    }

    // Scopes.

    #[inline(always)]
    fn mention(&mut self, symbol: Symbol, pos: Pos, role: Role) -> NameId {
        self.ast.names.alloc(Name { symbol, pos, role, depth: self.context.scope_depth })
    }

    #[inline]
    fn assignment(&mut self, symbol: Symbol, pos: Pos, in_expression: bool) -> NameId {
        let role = match (self.context.protected, in_expression) {
            (true, _) => Role::ProtectedWrite,
            (false, true) => Role::WriteInExpr,
            (false, false) => Role::Write,
        };
        self.mention(symbol, pos, role)
    }

    /// Declares a variable of the innermost scope.
    #[inline]
    fn introduce(&mut self, symbol: Symbol, pos: Pos, role: Role) -> NameId {
        self.context.scope_used = true;
        self.mention(symbol, pos, role)
    }

    /// Counts one level towards the nesting limit, until the context is restored.
    #[inline]
    fn deepen(&mut self) -> Parse<()> {
        self.context.nesting += 1;
        if self.context.nesting > MAX_NESTING { Err(self.too_deep()) } else { Ok(()) }
    }

    /// Parses one level deeper.
    #[inline(always)]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.deepen()?;
        let result = parse(self)?;
        self.context.nesting -= 1;
        Ok(result)
    }

    /// Parses in a new scope, whose context `parse` is free to change.
    #[inline(always)]
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outer = self.context;
        self.context.scope_depth += 1;
        self.context.scope_used = false;
        self.context.place = Place::Anywhere;
        let result = parse(self)?;
        if self.context.scope_used {
            self.mention(known::EMPTY, Pos(0), Role::EndScope);
        }
        self.context = outer;
        Ok(result)
    }

    // Errors.

    #[cold]
    fn report(&mut self, problem: Problem) -> Reported {
        self.lexer.problems.push(problem);
        self.count_error()
    }

    fn count_error(&mut self) -> Reported {
        self.syntax_errors += 1;
        self.gave_up |= self.syntax_errors >= MAX_ERRORS_PER_FILE;
        self.outcome.damaged |= self.gave_up;
        Reported
    }

    #[cold]
    fn expected(&mut self, what: &str) -> Reported {
        let token = self.token();
        let found = match token.kind {
            // The lexer has said what is wrong.
            Kind::Error => return self.count_error(),
            kind if kind.is_word() => format!("`{}`", &self.lexer.symbols[token.word()]),
            kind => kind.describe().to_owned(),
        };
        self.report(Problem::new(Code::Syntax, token.pos, format!("expected {what}, found {found}")))
    }

    #[cold]
    fn too_deep(&mut self) -> Reported {
        self.gave_up = true;
        let message = format!("blocks and expressions nest more than {MAX_NESTING} deep");
        self.report(Problem::new(Code::TooDeep, self.token().pos, message).help("move the inner part into a method"))
    }

    #[inline]
    fn checkpoint(&self) -> Checkpoint {
        Checkpoint { context: self.context, heights: self.pending.heights() }
    }

    /// Parses a statement or a declaration. After an error, goes on at the next one, as from the checkpoint. That may
    /// be older than the statement, since a function with an error is never lowered.
    #[inline(always)]
    fn recovering<T>(&mut self, checkpoint: &Checkpoint, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Option<T> {
        let start = self.token().pos;
        let stmts = self.pending.stmts.len();
        let result = parse(self);
        if result.is_err() {
            self.context = checkpoint.context;
            self.pending.truncate(stmts, checkpoint.heights);
            self.skip_broken(start);
        }
        result.ok()
    }

    /// Skips from `start` to the first line after the error that is outside the brackets opened since.
    #[cold]
    fn skip_broken(&mut self, start: Pos) {
        if self.gave_up {
            return self.lexer.seek(self.lexer.text.len());
        }
        let error = self.token().pos;
        let problems = self.lexer.problems.len();
        let mut depth = 0_usize;
        self.lexer.seek(start.offset());
        loop {
            let token = self.token();
            let resumes = token.starts_line && token.kind != Kind::Else && !token.kind.is_closer();
            let at_boundary = depth == 0 && token.pos >= error && (resumes || token.kind == Kind::CloseBrace);
            // What the lexer finds in the skipped text is a repeat or a consequence of the error.
            if token.kind == Kind::End || (at_boundary && token.pos > start) {
                return;
            }
            self.lexer.problems.truncate(problems);
            depth = token.kind.depth_after(depth);
            self.bump();
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        std::mem::swap(&mut self.ast, self.homes.0);
        std::mem::swap(&mut self.pending, self.homes.1);
    }
}

impl Pending {
    /// Of the lists that are the same before each statement of a block.
    #[inline]
    fn heights(&self) -> [usize; 3] {
        [self.exprs.len(), self.branches.len(), self.arms.len()]
    }

    fn truncate(&mut self, stmts: usize, [exprs, branches, arms]: [usize; 3]) {
        self.stmts.truncate(stmts);
        self.exprs.truncate(exprs);
        self.branches.truncate(branches);
        self.arms.truncate(arms);
    }
}
