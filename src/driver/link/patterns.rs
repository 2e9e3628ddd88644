//! Checks the patterns of `match` and `guard let`, and that a `match` leaves no case out.

use super::check::Checker;
use crate::base::{Code, Pos, Problem, index_of, nth};
use crate::joinir::structured::{Need, Requirement};
use crate::mir::BoxId;
use crate::syntax::BoxKind;
use crate::vm::is_builtin_type;

/// `Some`, of `Option::Some`.
pub(super) fn short_name(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, short)| short)
}

/// A pattern that names a type or a variant.
#[derive(Clone, Copy)]
struct Case<'a> {
    name: &'a str,
    pos: Pos,
    bindings: u32,
    is_guarded: bool,
    /// The fields that it binds by name.
    fields: &'a [Requirement],
}

impl<'a> Checker<'a> {
    pub fn lone_pattern(&mut self, pattern: Requirement, rest: &[Requirement]) {
        if let Some(case) = self.case(pattern, rest) {
            let variant = self.variants(case.name).next();
            self.check_case(case, variant);
        }
    }

    /// A match on an enum must name every variant. Any other needs a `_`.
    pub fn exhaustive(&mut self, pos: Pos, has_default: bool, rest: &mut &[Requirement]) {
        let count = rest.iter().take_while(|requirement| !matches!(requirement.need, Need::EndMatch)).count();
        let own = rest.split_off(..count).unwrap_or_default();
        let case = |checker: &Self, index: usize| checker.case(own[index], &own[index + 1..]);
        let cases = || (0..own.len()).filter_map(|index| case(self, index));
        let mut enums = cases()
            .next()
            .into_iter()
            .flat_map(|first| self.variants(first.name))
            .filter_map(|id| self.program.boxes[id].parent);
        let subject = enums.find(|&subject| cases().all(|case| self.variant_of(subject, case.name).is_some()));
        drop(enums);

        self.linker.covered.clear();
        for index in 0..own.len() {
            let Some(case) = case(self, index) else { continue };
            let variant =
                subject.map_or_else(|| self.variants(case.name).next(), |subject| self.variant_of(subject, case.name));
            if !self.check_case(case, variant) {
                return;
            }
            self.linker.covered.extend(variant.filter(|_| !case.is_guarded));
        }
        match subject {
            Some(subject) => self.covers_enum(subject, pos, has_default),
            None if has_default => {}
            None => self.fail(|_| {
                Problem::new(Code::NotExhaustive, pos, "this `match` has no arm for other values").help("add `_ => …`")
            }),
        }
    }

    fn covers_enum(&mut self, subject: BoxId, pos: Pos, has_default: bool) {
        let program = self.program;
        let variants = (index_of(subject) + 1..program.boxes.len())
            .map(nth)
            .take_while(|&id| program.boxes[id].parent == Some(subject));
        if variants.clone().all(|variant| self.linker.covered.contains(&variant)) {
            return;
        }
        self.fail(|checker| {
            let missing = variants.filter(|variant| !checker.linker.covered.contains(variant));
            let missing: Vec<_> =
                missing.map(|variant| format!("`{}`", &program.names[program.boxes[variant].name])).collect();
            let help =
                has_default.then(|| "a match on an enum names every variant; `_` does not stand for them".to_owned());
            Problem::new(Code::NotExhaustive, pos, format!("this `match` has no arm for {}", missing.join(", ")))
                .maybe_help(help)
        });
    }

    fn case<'r>(&self, pattern: Requirement, rest: &'r [Requirement]) -> Option<Case<'r>>
    where
        'a: 'r,
    {
        let Need::Pattern { bindings, is_guarded } = pattern.need else { return None };
        let fields = &rest[..rest.iter().take_while(|field| matches!(field.need, Need::Field)).count()];
        Some(Case { name: &self.symbols[pattern.name], pos: pattern.pos, bindings, is_guarded, fields })
    }

    /// Checks what a pattern binds, and says whether its name is known.
    fn check_case(&mut self, case: Case, variant: Option<BoxId>) -> bool {
        match (variant, self.find_box(case.name)) {
            (Some(id), _) | (None, Some((id, BoxKind::Record))) if !case.fields.is_empty() => {
                self.fields(id, case.pos, case.fields)
            }
            (Some(variant), _) => self.payload(variant, case.pos, case.bindings),
            (None, Some(_)) => {}
            // Built-in and host types are known only when the program runs.
            (None, None) if case.name.ends_with("Box") || is_builtin_type(case.name) => {}
            (None, None) => {
                self.fail(|checker| {
                    let variants = checker.linker.last_variant.keys().map(|&name| &checker.program.names[name]);
                    checker.unknown("type or variant", case.name, case.pos, variants)
                });
                return false;
            }
        }
        true
    }

    /// The variants in view that a pattern's name may mean, the last declared first.
    fn variants(&self, name: &str) -> impl Iterator<Item = BoxId> {
        let (program, short) = (self.program, short_name(name));
        let last = program.names.get(short).and_then(|short| self.linker.last_variant.get(&short)).copied();
        std::iter::successors(last, |variant| self.linker.earlier_variant.get(variant).copied()).filter(
            move |&variant| {
                let qualified = &program.names[program.boxes[variant].name];
                (name == short || name == qualified)
                    && self.find_box(qualified).is_some_and(|(found, _)| found == variant)
            },
        )
    }

    fn variant_of(&self, subject: BoxId, name: &str) -> Option<BoxId> {
        self.variants(name).find(|&variant| self.program.boxes[variant].parent == Some(subject))
    }
}
