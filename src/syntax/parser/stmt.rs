//! Statements and blocks.

use super::{Parse, Parser, Place, Reported};
use crate::base::{BinaryOp, Code, Constant, List, Problem, UnaryOp, known};
use crate::syntax::ast::{Block, Branch, Expr, ExprId, Name, Protected, Role, Stmt};
use crate::syntax::kind::Kind;
use crate::syntax::token::Token;

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn block(&mut self) -> Parse<Block> {
        if !self.at(Kind::OpenBrace) {
            return Err(self.expected_block());
        }
        self.scoped(|parser| {
            parser.deepen()?;
            let base = parser.pending.stmts.len();
            let checkpoint = parser.checkpoint();
            parser.bump();
            while !matches!(parser.token().kind, Kind::CloseBrace | Kind::End) {
                parser.recovering(&checkpoint, Self::statement_here::<true>);
            }
            if parser.gave_up {
                return Err(Reported);
            }
            parser.expect(Kind::CloseBrace)?;
            Ok(parser.finish_block(base))
        })
    }

    #[cold]
    fn expected_block(&mut self) -> Reported {
        let at_assignment = self.at(Kind::Assign);
        let reported = self.expected("`{`");
        if let Some(problem) = self.lexer.problems.last_mut().filter(|_| at_assignment) {
            problem.help = Some("compare with `==`, or put an assignment in parentheses".to_owned());
        }
        reported
    }

    /// Parses one statement onto the pending ones.
    #[inline(never)]
    pub(super) fn statement(&mut self) -> Parse<()> {
        self.statement_here::<false>()
    }

    /// The same without a call, for the loop of a block.
    #[inline(always)]
    fn statement_here<const IS_IN_BLOCK: bool>(&mut self) -> Parse<()> {
        let token = self.token();
        let stmt = match token.kind {
            Kind::Name if token.word() > known::WEAK => match self.lexer.peek().kind {
                Kind::Assign => self.variable_assignment()?,
                _ => self.simple_statement()?,
            },
            Kind::At if self.at_rune() => return self.rune(),
            Kind::Local | Kind::At => self.local()?,
            Kind::If => {
                let chain = self.if_chain()?;
                if IS_IN_BLOCK
                    && matches!(chain, Stmt::If(_, otherwise) if !otherwise.is_empty())
                    && self.always_leaves(&chain)
                {
                    self.note_unreachable();
                }
                chain
            }
            Kind::Loop => self.loop_statement()?,
            Kind::Return | Kind::Break | Kind::Continue => {
                let exit = if token.kind == Kind::Return { self.return_statement()? } else { self.loop_exit()? };
                if IS_IN_BLOCK && !self.at(Kind::CloseBrace) {
                    self.note_unreachable();
                }
                exit
            }
            Kind::Semicolon => return self.expect(Kind::Semicolon),
            Kind::OpenBrace => Stmt::Block(self.with_handlers(Self::block)?),
            Kind::Using => return self.using(),
            Kind::Name => self.contextual_statement()?,
            _ => self.simple_statement()?,
        };
        self.pending.stmts.push(stmt);
        Ok(())
    }

    /// Whether every way through a statement ends in a `return`, a `break` or a `continue`.
    pub(super) fn always_leaves(&self, stmt: &Stmt) -> bool {
        let leaves = |block: Block| self.ast.stmts[block].last().is_some_and(|last| self.always_leaves(last));
        match *stmt {
            Stmt::Return(_) | Stmt::Break | Stmt::Continue => true,
            Stmt::If(branches, otherwise) => {
                leaves(otherwise) && self.ast.branches[branches].iter().all(|branch| leaves(branch.body))
            }
            _ => false,
        }
    }

    /// Notes the next statement, if there is one, as one that cannot be reached.
    #[cold]
    pub(super) fn note_unreachable(&mut self) {
        while self.eat(Kind::Semicolon) {}
        if !self.at(Kind::CloseBrace) {
            self.ast.unreachable.push(self.token().pos);
        }
    }

    /// At a word that is a keyword only if the right token follows.
    #[inline(never)]
    fn contextual_statement(&mut self) -> Parse<Stmt> {
        let word = self.token().word();
        let next = self.lexer.peek();
        let before_name = next.continues_with(Kind::Name);
        let before_operand = !next.starts_line && next.kind.starts_operand();
        match word {
            known::CATCH | known::CLEANUP if self.is_stray_handler(next) => Err(self.unsupported(
                "a handler in this place",
                "it follows a call or a plain `{ … }` block; wrap the code in one",
            )),
            known::FINI | known::CLEANUP if next.kind == Kind::OpenBrace => self.defer(),
            known::TRY if next.kind == Kind::OpenBrace => {
                self.bump();
                Ok(Stmt::Block(self.with_handlers(Self::block)?))
            }
            known::GUARD if before_name || self.at_guard() => self.guard(),
            known::FOR if before_name => self.loop_statement(),
            known::NOWAIT | known::OUTBOX if before_name => self.local(),
            known::THROW if before_operand => Err(self.unsupported("`throw`", "return a `Result::Err` instead")),
            known::INCLUDE | known::IMPORT if before_name || next.continues_with(Kind::String) => {
                Err(self.foreign("using NAME"))
            }
            known::GLOBAL if before_name => Err(self.unsupported("`global`", "use a field of a `static box`")),
            known::LET | known::VAR | known::CONST if before_name => Err(self.foreign("local")),
            known::ELIF | known::ELSEIF | known::ELSIF if before_operand => Err(self.foreign("else if")),
            known::CLASS | known::STRUCT if before_name => Err(self.foreign("box")),
            known::DEF | known::FUNC if before_name => Err(self.foreign("function")),
            known::BOX | known::STATIC | known::FUNCTION | known::FN if before_name => {
                let help = "move it to the top level; for a local function, write `local name = fn(…) { … }`";
                Err(self.unsupported("a declaration inside a function", help))
            }
            _ => self.simple_statement(),
        }
    }

    /// Whether this is a `catch` that nothing has taken, or a `cleanup` that looks attached to an `if` or a loop.
    fn is_stray_handler(&self, next: Token) -> bool {
        match self.token() {
            token if token.is(known::CATCH) => next.kind == Kind::OpenBrace || next.continues_with(Kind::OpenParen),
            token => {
                let follows_control =
                    matches!(self.pending.stmts.last(), Some(Stmt::If(..) | Stmt::Loop(..) | Stmt::Range(..)));
                let follows_brace = self.lexer.text_behind().ends_with('}');
                next.kind == Kind::OpenBrace && !token.starts_line && follows_control && follows_brace
            }
        }
    }

    /// Whether a condition and an `else` follow the word `guard`, which may also be a variable or a function.
    fn at_guard(&mut self) -> bool {
        self.lexer.look_ahead(|lexer| {
            let mut depth = 0_usize;
            loop {
                lexer.advance();
                match lexer.token().kind {
                    Kind::Else if depth == 0 => return true,
                    Kind::End => return false,
                    Kind::If | Kind::Assign | Kind::Semicolon | Kind::CloseBrace if depth == 0 => return false,
                    _ if lexer.token().is(known::GUARD) => return false,
                    kind => depth = kind.depth_after(depth),
                }
            }
        })
    }

    /// Reports the current word as one from another language.
    pub(super) fn foreign(&mut self, spelling: &str) -> Reported {
        let token = self.token();
        let message = format!("`{}` is not how Hakorune spells this", &self.lexer.symbols[token.word()]);
        self.report(Problem::new(Code::ForeignSpelling, token.pos, message).help(format!("write `{spelling}`")))
    }

    pub(super) fn unsupported(&mut self, what: &str, help: &str) -> Reported {
        self.report(Problem::new(Code::Unsupported, self.token().pos, format!("{what} is not supported")).help(help))
    }

    /// `name = value`, which is common enough not to be parsed as an expression first.
    #[inline(always)]
    fn variable_assignment(&mut self) -> Parse<Stmt> {
        let name = self.token().word();
        let pos = self.bump();
        self.bump();
        let first_name = self.ast.names.len();
        let value = self.expr_here()?;
        let value = self.handled(value, first_name)?;
        Ok(Stmt::Assign(self.assignment(name, pos, self.context.in_expression), value))
    }

    /// An assignment, or an expression with or without handlers.
    fn simple_statement(&mut self) -> Parse<Stmt> {
        let start = self.token().pos;
        let first_name = self.ast.names.len();
        let expr = self.expr()?;
        let op = match self.token().kind {
            Kind::Assign => None,
            Kind::PlusAssign => Some(BinaryOp::Add),
            Kind::MinusAssign => Some(BinaryOp::Sub),
            Kind::StarAssign => Some(BinaryOp::Mul),
            Kind::SlashAssign => Some(BinaryOp::Div),
            _ => return self.handled(expr, first_name).map(Stmt::Expr),
        };
        let pos = self.bump();
        let mut value = self.handled_expr()?;
        if let Some(op) = op {
            value = self.add(Expr::Binary(op, expr, value), pos);
        }
        match self.ast.exprs[expr] {
            Expr::Name(read) => {
                let Name { symbol, pos, .. } = self.ast.names[read];
                Ok(Stmt::Assign(self.assignment(symbol, pos, self.context.in_expression), value))
            }
            Expr::Field(..) | Expr::Index(..) if op.is_some() => Ok(Stmt::Update(value)),
            Expr::Field(..) | Expr::Index(..) => Ok(Stmt::Store(expr, value)),
            _ => {
                let problem = Problem::new(Code::NotAssignable, start, "this cannot be assigned to");
                Err(self.report(problem.help("assign to a variable, a field or an element")))
            }
        }
    }

    /// `local a = value` or `local a, b`, from the keyword. All but the last variable go to the pending statements.
    #[inline(always)]
    fn local(&mut self) -> Parse<Stmt> {
        self.bump();
        loop {
            let (name, pos) = self.name("a variable's name")?;
            self.annotation()?;
            let value = if self.eat(Kind::Assign) { self.expr_here()? } else { self.literal(Constant::NULL, pos) };
            let stmt = Stmt::Local(self.introduce(name, pos, Role::Local), value);
            if !self.eat(Kind::Comma) {
                return Ok(stmt);
            }
            self.pending.stmts.push(stmt);
        }
    }

    #[inline(always)]
    fn if_chain(&mut self) -> Parse<Stmt> {
        let base = self.pending.branches.len();
        let otherwise = loop {
            self.bump();
            let branch = Branch { condition: self.at_place(Place::Head, Self::expr_here)?, body: self.block()? };
            self.pending.branches.push(branch);
            if !self.eat(Kind::Else) {
                break List::EMPTY;
            }
            if !self.at(Kind::If) {
                break self.block()?;
            }
        };
        Ok(Stmt::If(List::take(&mut self.ast.branches, &mut self.pending.branches, base), otherwise))
    }

    fn guard(&mut self) -> Parse<Stmt> {
        let pos = self.bump();
        if self.token().is(known::LET) && self.lexer.peek().kind == Kind::Name {
            return self.guard_let();
        }
        let condition = self.head()?;
        let condition = self.add(Expr::Unary(UnaryOp::Not, condition), pos);
        self.expect(Kind::Else)?;
        let branch = Branch { condition, body: self.block()? };
        Ok(Stmt::If(List::collect(&mut self.ast.branches, [branch]), List::EMPTY))
    }

    fn guard_let(&mut self) -> Parse<Stmt> {
        self.bump();
        let mut pattern = self.pattern()?;
        // The variables come into scope only after the `else` block, so their names are mentioned again there.
        for name in pattern.bindings.ids() {
            self.ast.names[name].role = Role::Read;
        }
        self.expect(Kind::Assign)?;
        let value = self.head()?;
        self.expect(Kind::Else)?;
        let otherwise = self.block()?;
        let first = self.ast.names.len();
        for name in pattern.bindings.ids() {
            self.introduce(self.ast.names[name].symbol, self.ast.names[name].pos, Role::Local);
        }
        pattern.bindings = List::new(first..self.ast.names.len());
        Ok(Stmt::GuardLet(self.ast.patterns.alloc(pattern), value, otherwise))
    }

    fn loop_statement(&mut self) -> Parse<Stmt> {
        let pos = self.bump();
        self.scoped(|parser| {
            parser.context.in_loop = false;
            if parser.at(Kind::Name) && parser.lexer.peek().is(known::IN) {
                return parser.range_loop();
            }
            let condition =
                if parser.at(Kind::OpenBrace) { parser.literal(Constant::TRUE, pos) } else { parser.head()? };
            parser.context.in_loop = true;
            Ok(Stmt::Loop(pos, condition, parser.block()?))
        })
    }

    fn range_loop(&mut self) -> Parse<Stmt> {
        let (index, pos) = self.name("the loop's index")?;
        self.bump();
        let start = self.head()?;
        self.expect(Kind::DotDot)?;
        let end = self.head()?;
        let index = self.introduce(index, pos, Role::ReadOnly);
        self.context.in_loop = true;
        Ok(Stmt::Range(index, start, end, self.block()?))
    }

    fn return_statement(&mut self) -> Parse<Stmt> {
        if self.context.in_handler {
            return Err(self.misplaced_exit());
        }
        let pos = self.bump();
        let next = self.token();
        let is_bare =
            next.starts_line || matches!(next.kind, Kind::CloseBrace | Kind::Semicolon | Kind::Comma | Kind::End);
        Ok(Stmt::Return(if is_bare { self.literal(Constant::NULL, pos) } else { self.handled_expr()? }))
    }

    fn loop_exit(&mut self) -> Parse<Stmt> {
        if !self.context.in_loop {
            return Err(self.misplaced_exit());
        }
        let stmt = if self.at(Kind::Break) { Stmt::Break } else { Stmt::Continue };
        self.bump();
        Ok(stmt)
    }

    #[cold]
    fn misplaced_exit(&mut self) -> Reported {
        let token = self.token();
        let fault = if self.context.in_handler { "cannot leave a cleanup handler" } else { "is outside a loop's body" };
        self.report(Problem::new(Code::MisplacedExit, token.pos, format!("{} {fault}", token.kind.describe())))
    }

    /// Makes each expression that `block` may end with into `wrap` of it, and says whether its last way has one.
    pub(super) fn take_last_value(&mut self, block: Block, wrap: fn(ExprId) -> Stmt) -> bool {
        let Some(last) = block.ids().next_back() else { return false };
        match self.ast.stmts[last] {
            Stmt::Expr(value) => self.ast.stmts[last] = wrap(value),
            Stmt::Block(inner) => return self.take_last_value(inner, wrap),
            Stmt::If(branches, otherwise) => {
                for branch in branches.ids() {
                    self.take_last_value(self.ast.branches[branch].body, wrap);
                }
                return self.take_last_value(otherwise, wrap);
            }
            Stmt::Protected(protected) => {
                let Protected { body, catch, .. } = self.ast.protected[protected];
                if let Some((_, handler)) = catch {
                    self.take_last_value(handler, wrap);
                }
                return self.take_last_value(body, wrap);
            }
            _ => return false,
        }
        true
    }
}
