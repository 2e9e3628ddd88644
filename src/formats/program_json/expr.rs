//! Expressions.

use super::function::Builder;
use super::node::{Node, Read, is_name};
use crate::base::{BinaryOp, Code, CompareOp, Constant, List, Pos, Symbol, known};
use crate::formats::arity::split_arity;
use crate::syntax::ast::{Arm, Expr, ExprId, Exprs, Pattern, PatternKind, Role};

/// How much of another compiler's message is repeated.
const MAX_QUOTED_BYTES: usize = 200;

impl Builder<'_> {
    pub fn expr(&mut self, node: Node) -> Read<ExprId> {
        self.nested(node, |this| this.expr_here(node))
    }

    fn expr_here(&mut self, node: Node) -> Read<ExprId> {
        let kind = node.get("type")?;
        let expr = match kind.text()? {
            "Int" => Expr::Literal(Constant::int(node.get("value")?.int()?, self.symbols)),
            "Float" => Expr::Literal(self.float(node.get("value")?)?),
            "Str" => Expr::Literal(Constant::string(self.symbols.intern(node.get("value")?.text()?))),
            "Bool" => Expr::Literal(Constant::bool(node.get("value")?.bool()?)),
            "Null" => Expr::Literal(Constant::NULL),
            "Var" => {
                let name = node.get("name")?;
                return Ok(self.variable(name.name()?, name.pos()));
            }
            "Binary" | "Compare" | "Logical" => return self.operator(node),
            "Ternary" => Expr::Conditional(self.exprs(&[node.get("cond")?, node.get("then")?, node.get("else")?])?),
            "Call" => return self.call(node),
            "Method" => return self.method(node),
            "New" => return self.new_box(node),
            "Extern" => {
                let name = format!("{}.{}", node.get("iface")?.text()?, node.get("method")?.name()?);
                Expr::Extern(self.symbols.intern(&name), self.arguments(node)?)
            }
            "Field" | "RecordField" => Expr::Field(self.expr(node.get("recv")?)?, self.symbol(node.get("field")?)?),
            "ArrayLiteral" => Expr::Array(self.exprs(&node.list("elements")?)?),
            "RecordLiteral" => Expr::Record(self.symbol(node.get("record")?)?, self.fields(node.get("fields")?)?),
            "RecordUpdate" => Expr::With(self.expr(node.get("base")?)?, self.fields(node.get("updates")?)?),
            "BrandConstruct" | "BrandUnwrap" => return self.expr(node.get("value")?),
            "EnumCtor" => Expr::Variant(self.variant(node, node.get("variant")?)?, self.arguments(node)?),
            "BlockExpr" => Expr::Block(self.value_block(node)?),
            "Match" | "Peek" | "EnumMatch" => self.match_expr(node)?,
            "Throw" => return Err(kind.unsupported("`throw`")),
            "Error" => {
                let message = node.get("message")?.text()?;
                let message = message[..message.floor_char_boundary(MAX_QUOTED_BYTES)].escape_debug();
                return Err(kind.malformed(format!("the compiler that wrote this file failed here: {message}")));
            }
            _ => return Err(kind.malformed("this is not a type of expression")),
        };
        Ok(self.add(expr, kind.pos()))
    }

    fn exprs(&mut self, nodes: &[Node]) -> Read<Exprs> {
        let exprs: Vec<_> = nodes.iter().map(|&node| self.expr(node)).collect::<Read<_>>()?;
        Ok(self.list_of(exprs))
    }

    fn arguments(&mut self, call: Node) -> Read<Exprs> {
        self.exprs(&call.list("args")?)
    }

    fn float(&mut self, value: Node) -> Read<Constant> {
        match value.digits()?.parse::<f64>() {
            Ok(float) if float.is_finite() => Ok(Constant::float(self.symbols.intern(&format!("{float:?}")))),
            _ => Err(value.error(Code::BadNumber, "this is not a finite number")),
        }
    }

    fn operator(&mut self, node: Node) -> Read<ExprId> {
        let operator = node.get("op")?;
        let text = operator.text()?;
        let left = self.expr(node.get("lhs")?)?;
        let right = self.expr(node.get("rhs")?)?;
        let expr = if let Some(&op) = BinaryOp::ALL.iter().find(|op| op.text() == text) {
            Expr::Binary(op, left, right)
        } else if let Some(&op) = CompareOp::ALL.iter().find(|op| op.text() == text) {
            Expr::Compare(op, left, right)
        } else if matches!(text, "&&" | "and") {
            Expr::All(self.list_of([left, right]))
        } else if matches!(text, "||" | "or") {
            Expr::Any(self.list_of([left, right]))
        } else {
            return Err(operator.malformed("this is not an operator"));
        };
        Ok(self.add(expr, operator.pos()))
    }

    /// A call of `f`, `Box.f`, `Box.f/2`, `variable.f` or `env.console.log`.
    fn call(&mut self, node: Node) -> Read<ExprId> {
        let name = node.get("name")?;
        let text = name.text()?;
        let pos = name.pos();
        let (path, _) = split_arity(text);
        if !path.split('.').all(is_name) {
            return Err(name.malformed("this is not the name of a function"));
        }
        let expr = match path.split('.').collect::<Vec<_>>()[..] {
            ["array", "of"] => Expr::Array(self.arguments(node)?),
            ["map", "of"] if node.list("args")?.len() % 2 == 1 => return Err(name.malformed("a key has no value")),
            ["map", "of"] => Expr::Map(self.arguments(node)?),
            [first @ ("env" | "nyash"), _, ..] if !self.is_variable(first) => {
                Expr::Extern(self.symbols.intern(path), self.arguments(node)?)
            }
            [first, ref fields @ .., method] => {
                let mut receiver = self.variable(first, pos);
                for field in fields {
                    let field = self.symbols.intern(field);
                    receiver = self.add(Expr::Field(receiver, field), pos);
                }
                Expr::Method(receiver, self.method_name(method, name)?, self.arguments(node)?)
            }
            _ => Expr::Call(self.variable(path, pos), self.arguments(node)?),
        };
        Ok(self.add(expr, pos))
    }

    fn method(&mut self, node: Node) -> Read<ExprId> {
        let receiver = node.get("recv")?;
        let name = node.get("method")?;
        let is_console = receiver.is("New") && receiver.text_at("class") == Some("ConsoleBox");
        let expr = match name.name()? {
            // The format's older spelling of `print`.
            "print" | "println" | "log" if is_console => {
                Expr::Extern(self.symbols.intern("env.console.log"), self.arguments(node)?)
            }
            method => Expr::Method(self.expr(receiver)?, self.method_name(method, name)?, self.arguments(node)?),
        };
        Ok(self.add(expr, name.pos()))
    }

    fn method_name(&mut self, method: &str, at: Node) -> Read<Symbol> {
        match self.symbols.intern(method) {
            known::BIRTH => Err(at.unsupported("a direct call of `birth`")),
            method => Ok(method),
        }
    }

    fn new_box(&mut self, node: Node) -> Read<ExprId> {
        let class = node.get("class")?;
        let values = node.list("args")?;
        let name = self.symbol(class)?;
        let expr = match self.survey.payloads.get(class.text()?) {
            Some(fields) if fields.len() == values.len() => {
                let mut pairs = Vec::new();
                for (&field, value) in fields.iter().zip(values) {
                    pairs.extend(self.field(field, value)?);
                }
                Expr::Record(name, self.list_of(pairs))
            }
            _ => Expr::New(name, self.exprs(&values)?),
        };
        Ok(self.add(expr, class.pos()))
    }

    /// The fields of a record, as names and values in turn.
    fn fields(&mut self, array: Node) -> Read<Exprs> {
        let mut pairs = Vec::new();
        for field in array.items()? {
            pairs.extend(self.field(field.get("name")?, field.get("value")?)?);
        }
        Ok(self.list_of(pairs))
    }

    fn field(&mut self, name: Node, value: Node) -> Read<[ExprId; 2]> {
        let key = Constant::string(self.symbol(name)?);
        Ok([self.literal(key, name.pos()), self.expr(value)?])
    }

    /// `Enum::Variant`, for a node that names the enum.
    fn variant(&mut self, node: Node, variant: Node) -> Read<Symbol> {
        Ok(self.symbols.intern(&format!("{}::{}", node.get("enum")?.name()?, variant.name()?)))
    }

    fn match_expr(&mut self, node: Node) -> Read<Expr> {
        let subject = self.expr(node.get("scrutinee")?)?;
        let mut arms = Vec::new();
        for arm in node.get("arms")?.items()? {
            arms.push(self.scoped(arm, |this| {
                let patterns = if node.is("EnumMatch") { this.variant_pattern(node, arm)? } else { this.label(arm)? };
                Ok(Arm { patterns, guard: None, value: this.expr(arm.get("expr")?)? })
            })?);
        }
        if let Some(otherwise) = node.optional("else") {
            let patterns = self.patterns([PatternKind::Wildcard], otherwise.pos());
            arms.push(Arm { patterns, guard: None, value: self.expr(otherwise)? });
        }
        Ok(Expr::Match(subject, List::collect(&mut self.ast.arms, arms)))
    }

    fn variant_pattern(&mut self, node: Node, arm: Node) -> Read<List<Pattern>> {
        let variant = arm.get("variant")?;
        let kind = PatternKind::Tuple(self.variant(node, variant)?);
        let first_name = self.ast.names.len();
        if let Some(name) = arm.optional("bind") {
            let symbol = self.symbol(name)?;
            self.introduce(symbol, name.pos(), Role::Local);
        }
        let bindings = List::new(first_name..self.ast.names.len());
        Ok(List::collect(&mut self.ast.patterns, [Pattern { kind, bindings, pos: variant.pos() }]))
    }

    /// A label is the text of a literal of any type, so it takes that string and the value that it spells.
    fn label(&mut self, arm: Node) -> Read<List<Pattern>> {
        let label = arm.get("label")?;
        let text = label.text()?;
        let spelled = match text {
            "true" | "false" => Some(Constant::bool(text == "true")),
            "null" | "void" => Some(Constant::NULL),
            _ => label.int().ok().filter(|int| int.to_string() == text).map(|int| Constant::int(int, self.symbols)),
        };
        let string = Constant::string(self.symbols.intern(text));
        Ok(self.patterns([string].into_iter().chain(spelled).map(PatternKind::Literal), label.pos()))
    }

    /// Alternatives that bind nothing.
    fn patterns(&mut self, kinds: impl IntoIterator<Item = PatternKind>, pos: Pos) -> List<Pattern> {
        let patterns = kinds.into_iter().map(|kind| Pattern { kind, bindings: List::EMPTY, pos });
        List::collect(&mut self.ast.patterns, patterns)
    }
}
