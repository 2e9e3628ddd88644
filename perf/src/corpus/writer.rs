//! Expands the rules of a grammar into indented text.

use std::mem;

use oorandom::Rand32;

use super::grammar::{Alternative, Grammar, Piece, Template};
use super::scope::Scopes;

/// How many alternatives marked `nest` one function may use, whatever the depth allowed.
const NESTS_PER_FUNCTION: u32 = 200;

pub(super) struct Writer<'g> {
    grammar: &'g Grammar,
    random: Rand32,
    scopes: Scopes,
    /// How many more alternatives marked `nest` may be entered from here.
    depth_left: u32,
    nests_left: u32,
    fresh_names: u32,
    /// The box and name of each function that the one being written may call.
    pub callees: Vec<[String; 2]>,
    pub text: String,
}

impl<'g> Writer<'g> {
    pub fn new(grammar: &'g Grammar, seed: u64, depth: u32) -> Self {
        Self {
            grammar,
            random: Rand32::new(seed),
            scopes: Scopes::default(),
            depth_left: depth,
            nests_left: 0,
            fresh_names: 0,
            callees: Vec::new(),
            text: String::new(),
        }
    }

    /// Writes a rule as whole lines.
    pub fn lines(&mut self, rule: &str, arguments: &[String]) {
        (self.nests_left, self.fresh_names) = (NESTS_PER_FUNCTION, 0);
        self.rule(rule, arguments);
        self.end_line();
    }

    /// A random number below `count`.
    pub fn below(&mut self, count: usize) -> usize {
        self.random.rand_range(0..count as u32) as usize
    }

    fn rule(&mut self, name: &str, arguments: &[String]) {
        let alternatives = self.grammar.rules.get(name).unwrap_or_else(|| panic!("no rule is called `{name}`"));
        // A rule with one template draws no number, so the spellings of all languages see one random stream.
        let chosen = if let [only] = &alternatives[..] { only } else { self.choose(alternatives) };
        let nests = u32::from(chosen.conditions.contains(&"nest"));
        self.nests_left -= nests;
        self.depth_left -= nests;
        self.expand(&chosen.template, arguments);
        self.depth_left += nests;
    }

    fn choose(&mut self, alternatives: &'g [Alternative]) -> &'g Alternative {
        let holds = |&condition: &&str| match condition {
            "nest" => self.depth_left > 0 && self.nests_left > 0,
            "deepest" => self.depth_left == 0 || self.nests_left == 0,
            "calling" => !self.callees.is_empty() && self.scopes.allows("unlooped"),
            _ => self.scopes.allows(condition),
        };
        let allowed: Vec<_> = alternatives.iter().filter(|choice| choice.conditions.iter().all(holds)).collect();
        let roll = self.random.rand_range(0..allowed.iter().map(|choice| choice.weight).sum());
        let mut reached = 0;
        let chosen = allowed.into_iter().find(|choice| {
            reached += choice.weight;
            roll < reached
        });
        chosen.expect("an allowed alternative")
    }

    fn expand(&mut self, template: &Template, arguments: &[String]) {
        for piece in template {
            match piece {
                Piece::Text(text) => self.write(text),
                Piece::Newline => self.end_line(),
                Piece::Open => {
                    self.write("{");
                    self.scopes.open();
                }
                Piece::Close => {
                    self.scopes.close();
                    self.write("}");
                }
                Piece::Argument(index) => self.write(&arguments[*index]),
                Piece::Call(name, operands) => self.call(name, operands, arguments),
            }
        }
    }

    /// Runs a directive that decides which of its operands to expand, or else expands them all and goes on.
    fn call(&mut self, name: &str, operands: &[Template], arguments: &[String]) {
        match (name, operands) {
            ("pick", _) => {
                let index = self.below(operands.len());
                self.expand(&operands[index], arguments);
            }
            ("repeat", [count, lines]) => {
                for _ in 0..number(&self.capture(count, arguments)) {
                    self.expand(lines, arguments);
                    self.end_line();
                }
            }
            ("if_continued", [text]) => {
                if self.scopes.current.continued {
                    self.expand(text, arguments);
                }
            }
            _ => {
                let values: Vec<_> = operands.iter().map(|operand| self.capture(operand, arguments)).collect();
                self.apply(name, &values);
            }
        }
    }

    fn apply(&mut self, name: &str, values: &[String]) {
        match (name, values) {
            ("number", [least, most]) => {
                let value = number(least) + self.below(number(most) - number(least) + 1);
                self.write(&value.to_string());
            }
            ("fresh", [stem]) => self.write_fresh(stem),
            // A name to declare. An outer variable of that name is hidden at once, as C hides it in the initialiser.
            ("claim", [name]) if self.scopes.declares_here(name) => self.write_fresh(name),
            ("claim", [name]) => {
                self.scopes.declare("", name, false);
                self.write(name);
            }
            ("variable" | "constant", [kind, variable]) => self.scopes.declare(kind, variable, name == "variable"),
            ("read" | "write", [kind, excluded @ ..]) => {
                let mut usable: Vec<_> = self.scopes.usable(kind, name == "write").collect();
                usable.retain(|variable| excluded.iter().all(|other| other != variable));
                let chosen = usable[self.random.rand_range(0..usable.len() as u32) as usize].to_owned();
                self.write(&chosen);
            }
            ("each", [kind, rule]) => {
                for variable in Vec::from_iter(self.scopes.usable(kind, false).map(str::to_owned)) {
                    self.rule(rule, &[variable]);
                }
            }
            ("with_callee", [rule]) => {
                let index = self.below(self.callees.len());
                self.rule(rule, &self.callees[index].clone());
            }
            ("step", []) => {
                self.scopes.current.continued = true;
                self.write(&self.scopes.current.step.clone().expect("a loop"));
            }
            ("newline", []) => self.end_line(),
            ("open", []) => self.scopes.open(),
            ("close", []) => self.scopes.close(),
            ("function_body", []) => self.scopes.current.may_return = true,
            ("loop_body", [step]) => self.scopes.make_loop_body(step),
            ("lambda_body", []) => self.scopes.make_lambda_body(),
            ("protected", []) => self.scopes.current.protected = true,
            ("sealed", []) => self.scopes.seal(),
            _ => self.rule(name, values),
        }
    }

    fn capture(&mut self, template: &Template, arguments: &[String]) -> String {
        let written = mem::take(&mut self.text);
        self.expand(template, arguments);
        mem::replace(&mut self.text, written)
    }

    fn write_fresh(&mut self, stem: &str) {
        self.fresh_names += 1;
        self.write(&format!("{stem}{}", self.fresh_names));
    }

    fn write(&mut self, mut text: &str) {
        if self.text.ends_with('\n') {
            text = text.trim_start();
            if !text.is_empty() {
                self.text.extend(std::iter::repeat_n("  ", self.scopes.depth()));
            }
        }
        self.text.push_str(text);
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }
}

fn number(text: &str) -> usize {
    text.parse().expect("a number")
}
