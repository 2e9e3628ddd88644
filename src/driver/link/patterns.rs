//! Checks the patterns of `match` and `guard let`, and that a `match` leaves no case out.

use rustc_hash::FxHashMap;

use super::check::Checker;
use crate::base::{Code, Pos, Problem, Symbol, index_of, nth};
use crate::joinir::structured::{Need, Requirement};
use crate::mir::{BoxId, Global};
use crate::syntax::BoxKind;
use crate::vm::is_builtin_type;

/// `Some`, of `Option::Some`.
pub(super) fn short_name(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, short)| short)
}

/// Finds variants by their short names.
#[derive(Default)]
pub(super) struct VariantIndex {
    by_enum: FxHashMap<(BoxId, Symbol), BoxId>,
    /// The last variant of each name and how many there are. They form a chain through `earlier`.
    last: FxHashMap<Symbol, (BoxId, usize)>,
    earlier: FxHashMap<BoxId, BoxId>,
}

impl VariantIndex {
    pub fn clear(&mut self) {
        self.by_enum.clear();
        self.last.clear();
        self.earlier.clear();
    }

    pub fn add(&mut self, parent: BoxId, name: Symbol, variant: BoxId) {
        self.by_enum.insert((parent, name), variant);
        let earlier = self.last.get(&name).copied();
        self.earlier.extend(earlier.map(|(earlier, _)| (variant, earlier)));
        self.last.insert(name, (variant, earlier.map_or(1, |(_, count)| count + 1)));
    }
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
        // Names such as `String` may be both types and variants. With a `_` they can only be meant as types.
        if has_default && cases().all(|case| case.fields.is_empty() && self.is_type(case.name)) {
            return;
        }
        let rarest = cases().min_by_key(|case| self.namesakes(case.name).map_or(0, |(_, count)| count));
        let candidates = rarest.into_iter().flat_map(|case| self.variants(case.name));
        let subject = candidates
            .filter_map(|variant| self.program.boxes[variant].parent)
            .find(|&subject| cases().all(|case| self.variant_of(subject, case.name).is_some()));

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
            (None, _) if self.is_type(case.name) => {}
            (None, _) => {
                self.fail(|checker| {
                    let variants = checker.linker.variants.last.keys().map(|&name| &checker.program.names[name]);
                    checker.unknown("type or variant", case.name, case.pos, variants)
                });
                return false;
            }
        }
        true
    }

    /// A name that ends in `Box` may be a type of the host's, which is known only when the program runs.
    fn is_type(&self, name: &str) -> bool {
        self.find_box(name).is_some_and(|(_, kind)| kind != BoxKind::Variant)
            || name.ends_with("Box")
            || is_builtin_type(name)
    }

    /// The last variant with this short name, and how many there are.
    fn namesakes(&self, name: &str) -> Option<(BoxId, usize)> {
        self.linker.variants.last.get(&self.program.names.get(name)?).copied()
    }

    /// The variants in view that a pattern's name may mean, the last declared first.
    fn variants(&self, name: &str) -> impl Iterator<Item = BoxId> {
        let qualified = self.find_box(name).filter(|&(_, kind)| kind == BoxKind::Variant).map(|(variant, _)| variant);
        let last = self.namesakes(name).map(|(variant, _)| variant);
        let all = std::iter::successors(last, |variant| self.linker.variants.earlier.get(variant).copied());
        let is_in_view = |&variant: &BoxId| {
            self.program.globals.get(&self.program.boxes[variant].name) == Some(&Global::Box(variant))
        };
        qualified.into_iter().chain(all.filter(is_in_view))
    }

    fn variant_of(&self, subject: BoxId, name: &str) -> Option<BoxId> {
        let (names, short) = (&self.program.names, short_name(name));
        let variant = *self.linker.variants.by_enum.get(&(subject, names.get(short)?))?;
        (name == short || name == &names[self.program.boxes[variant].name]).then_some(variant)
    }
}
