//! What generated code may use and do at the point being written.

/// Loops nest no deeper than this, which bounds the running time.
const MAX_LOOP_NESTING: u32 = 4;

/// The open blocks, and the variables that they declare.
#[derive(Default)]
pub(super) struct Scopes {
    pub current: Scope,
    outer: Vec<Scope>,
    variables: Vec<Variable>,
}

/// A block starts as a copy of the one around it.
#[derive(Clone, Default)]
pub(super) struct Scope {
    first_variable: usize,
    /// The variables before this one are captured by a lambda.
    first_writable: usize,
    loops: u32,
    /// What must run before a `continue`; `None` where there is no loop to leave.
    pub step: Option<String>,
    pub may_return: bool,
    /// Whether a `catch` would receive an error.
    pub protected: bool,
    /// Whether the innermost loop has a `continue` so far.
    pub continued: bool,
    is_loop_body: bool,
}

struct Variable {
    name: String,
    /// The type as the grammar calls it; empty while the initialiser is written.
    kind: String,
    writable: bool,
}

impl Scopes {
    pub fn depth(&self) -> usize {
        self.outer.len()
    }

    pub fn open(&mut self) {
        self.outer.push(self.current.clone());
        self.current.first_variable = self.variables.len();
        self.current.is_loop_body = false;
    }

    pub fn close(&mut self) {
        let closed = std::mem::replace(&mut self.current, self.outer.pop().expect("an open scope"));
        self.variables.truncate(closed.first_variable);
        self.current.continued |= closed.continued && !closed.is_loop_body;
    }

    pub fn make_loop_body(&mut self, step: &str) {
        let scope = &mut self.current;
        (scope.step, scope.continued, scope.is_loop_body) = (Some(step.to_owned()), false, true);
        scope.loops += 1;
    }

    /// Nothing may leave the block but its end.
    pub fn seal(&mut self) {
        let scope = &mut self.current;
        (scope.step, scope.may_return, scope.protected) = (None, false, false);
    }

    pub fn make_lambda_body(&mut self) {
        self.seal();
        let scope = &mut self.current;
        // A lambda may be called from a loop at any depth, so it gets one level of its own.
        (scope.first_writable, scope.may_return) = (scope.first_variable, true);
        scope.loops = scope.loops.max(MAX_LOOP_NESTING - 1);
    }

    /// Whether a condition of an alternative holds. `has:KIND` asks for a variable of that kind.
    pub fn allows(&self, condition: &str) -> bool {
        let scope = &self.current;
        match condition {
            "looping" => scope.step.is_some(),
            "unlooped" => scope.loops == 0,
            "shallow" => scope.loops < MAX_LOOP_NESTING,
            "returning" => scope.may_return,
            "protected" => scope.protected,
            _ => self.usable(condition.strip_prefix("has:").expect("a known condition"), false).next().is_some(),
        }
    }

    pub fn declares_here(&self, name: &str) -> bool {
        self.variables[self.current.first_variable..].iter().any(|variable| variable.name == name)
    }

    pub fn declare(&mut self, kind: &str, name: &str, writable: bool) {
        self.variables.push(Variable { name: name.to_owned(), kind: kind.to_owned(), writable });
    }

    /// The variables of a kind that are not shadowed.
    pub fn usable<'a>(&'a self, kind: &'a str, to_write: bool) -> impl Iterator<Item = &'a str> {
        let variables = &self.variables[if to_write { self.current.first_writable } else { 0 }..];
        let is_shadowed = |at: usize| variables[at + 1..].iter().any(|later| later.name == variables[at].name);
        (0..variables.len())
            .filter(move |&at| variables[at].kind == kind && (variables[at].writable || !to_write) && !is_shadowed(at))
            .map(|at| variables[at].name.as_str())
    }
}
