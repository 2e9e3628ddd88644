//! Decides which values each pattern of a `match` or a `guard let` takes, and that a `match` leaves no case out.
//!
//! The arms take the variants of every enum that they fit by names, payloads and coverage, and of no other. With a
//! `_`, arms that all name types take those types too. So one more enum never takes a value away from an arm.

use std::fmt::Write;
use std::mem;

use super::cases::Case;
use super::checker::Checker;
use super::records::Shape;
use crate::base::{Code, List, Pos, Problem, Symbol};
use crate::joinir::structured::{Need, Requirement};
use crate::link::declarations::{BoxId, short_name};
use crate::link::kind::Kind;
use crate::link::meaning::TypeId;
use crate::link::namespace::Item;
use crate::syntax::BoxKind;

/// With more enums to try than this, the outcome is kept for other matches that are written alike.
const MANY_CANDIDATES: usize = 8;

impl Case {
    fn shape<'a>(&self, requirements: &'a [Requirement]) -> Shape<'a> {
        Shape { pos: self.pos, count: self.bindings, fields: &requirements[self.fields.range()] }
    }
}

impl Checker<'_> {
    pub fn lone_pattern(&mut self, pattern: Requirement, rest: &[Requirement]) {
        if let Some(case) = self.case(pattern, 0, rest) {
            self.on_its_own(case, rest, true);
        }
    }

    /// Takes the patterns of a `match` from `rest`.
    pub fn arms(&mut self, pos: Pos, has_default: bool, rest: &mut &[Requirement]) {
        let count = rest.iter().take_while(|requirement| requirement.need != Need::EndMatch).count();
        let own = rest.split_off(..count).unwrap_or_default();
        let mut cases = mem::take(&mut self.buffers.patterns.cases);
        cases.clear();
        for (index, &pattern) in own.iter().enumerate() {
            cases.extend(self.case(pattern, index + 1, own));
        }
        self.resolve_arms(pos, has_default, &cases, own);
        self.buffers.patterns.cases = cases;
    }

    fn case(&mut self, pattern: Requirement, next: usize, requirements: &[Requirement]) -> Option<Case> {
        let Requirement { need: Need::Pattern { bindings, is_guarded }, name, pos } = pattern else { return None };
        let fields = requirements[next..].iter().take_while(|field| field.need == Need::Field).count();
        let program = &*self.program;
        let file = self.function.file;
        let text = &program.shards[self.function.shard as usize].symbols[name];
        let mut case = Case {
            name,
            pos,
            bindings,
            is_guarded,
            fields: List::new(next..next + fields),
            short: None,
            qualified: None,
            as_type: (None, None),
        };
        if short_name(text) == text {
            case.short = program.names.get(text);
            let (kind, id) = program.nominal_type(file, text, self.in_view);
            let is_record = id.is_some_and(|id| program.boxes[id].kind == BoxKind::Record);
            // A type binds the value itself, or a record's fields by name.
            let has_such_parts = if fields > 0 { is_record } else { bindings <= 1 };
            if has_such_parts {
                case.as_type = (kind, id);
            }
        } else if let Some(Item::Box(variant)) =
            program.names.get(text).and_then(|name| program.namespace.declaration(file, name, self.in_view))
        {
            case.short = program.names.get(short_name(text));
            case.qualified = Some(variant);
        }
        Some(case)
    }

    fn resolve_arms(&mut self, pos: Pos, has_default: bool, cases: &[Case], requirements: &[Requirement]) {
        let are_types = has_default && cases.iter().all(Case::is_type);
        let signature = self.signature(cases, requirements).filter(|_| !are_types);
        if let Some(&first) = signature.and_then(|signature| self.buffers.patterns.known.get(&signature)) {
            for (index, case) in cases.iter().enumerate() {
                self.define(case, self.buffers.patterns.known_types[first + index]);
            }
            return;
        }

        self.find_fits(cases, requirements, are_types);
        if are_types || !self.buffers.patterns.fits.is_empty() {
            let patterns = &mut self.buffers.patterns;
            patterns.known.extend(signature.map(|signature| (signature, patterns.known_types.len())));
            for case in cases {
                let (kind, nominal) = if are_types { case.as_type } else { (None, None) };
                if let (Some(record), false) = (nominal, case.fields.is_empty()) {
                    self.require_shape(record, case.shape(requirements));
                }
                let variants =
                    self.buffers.patterns.fits.iter().filter_map(|&fit| self.tables.variant(fit, case.short?));
                let id = self.program.meanings.add_type(kind, variants.chain(nominal));
                self.buffers.patterns.known_types.extend(signature.map(|_| id));
                self.define(case, id);
            }
        } else if !self.buffers.patterns.candidates.is_empty() {
            self.explain_misfit(pos, has_default, cases, requirements);
        } else if cases.iter().all(|&case| self.on_its_own(case, requirements, false)) && !has_default {
            self.fail(|_| {
                Problem::new(Code::NotExhaustive, pos, "this `match` has no arm for other values").help("add `_ => …`")
            });
        }
    }

    fn define(&mut self, case: &Case, id: TypeId) {
        self.program.meanings.of_pattern.insert((self.function.file, case.pos.0), id);
    }

    /// The arm that the fewest variants could be, and their number.
    fn rarest(&self, cases: &[Case]) -> Option<(Case, usize)> {
        let count = |case: &Case| match case.qualified {
            Some(_) => 1,
            None => case.short.map_or(0, |short| self.program.namespace.count_with_short_name(short)),
        };
        cases.iter().map(|case| (*case, count(case))).min_by_key(|&(_, count)| count)
    }

    /// All that decides which enums the arms fit, if many may.
    fn signature(&mut self, cases: &[Case], requirements: &[Requirement]) -> Option<Symbol> {
        self.rarest(cases).filter(|&(_, count)| count > MANY_CANDIDATES)?;
        let mut text = mem::take(&mut self.buffers.patterns.signature);
        text.clear();
        let mut written = write!(text, "{:?}", self.view_root);
        for case in cases {
            written = written.and(write!(text, ";{} {} {}", self.text(case.name), case.bindings, case.is_guarded));
            for field in &requirements[case.fields.range()] {
                text.extend([" ", self.text(field.name)]);
            }
        }
        written.expect("a string takes any text");
        let signature = self.buffers.patterns.signatures.get_or_insert_default().intern(&text);
        self.buffers.patterns.signature = text;
        Some(signature)
    }

    /// Puts the variants in view that a pattern's name may mean in the buffer of boxes, the last loaded first.
    fn gather_variants(&mut self, case: Case) {
        let found = &mut self.buffers.boxes;
        match (case.qualified, case.short) {
            (Some(variant), _) => found.push(variant),
            (None, Some(short)) => found.extend(self.program.namespace.with_short_name(short, self.in_view)),
            (None, None) => {}
        }
    }

    fn variant_of(&self, subject: BoxId, case: &Case) -> Option<BoxId> {
        let variant = self.tables.variant(subject, case.short?)?;
        case.qualified.is_none_or(|qualified| qualified == variant).then_some(variant)
    }

    /// Arms that all name types are complete as they are, so they need not cover an enum to fit it.
    fn find_fits(&mut self, cases: &[Case], requirements: &[Requirement], are_types: bool) {
        self.buffers.patterns.candidates.clear();
        self.buffers.patterns.fits.clear();
        let Some((rarest, _)) = self.rarest(cases) else { return };
        self.gather_variants(rarest);
        while let Some(variant) = self.buffers.boxes.pop() {
            let Some(subject) = self.program.boxes[variant].parent else { continue };
            if cases.iter().all(|case| self.variant_of(subject, case).is_some()) {
                self.buffers.patterns.candidates.push(subject);
                if self.has_shapes(subject, cases, requirements) && (are_types || self.covers(subject, cases)) {
                    self.buffers.patterns.fits.push(subject);
                }
            }
        }
    }

    fn has_shapes(&mut self, subject: BoxId, cases: &[Case], requirements: &[Requirement]) -> bool {
        cases.iter().all(|case| {
            self.variant_of(subject, case).is_some_and(|variant| self.has_shape(variant, case.shape(requirements)))
        })
    }

    /// Whether each variant has an arm without a guard. Leaves those that have in `covered`.
    fn covers(&mut self, subject: BoxId, cases: &[Case]) -> bool {
        self.buffers.patterns.covered.clear();
        for case in cases.iter().filter(|case| !case.is_guarded) {
            let variant = self.variant_of(subject, case);
            self.buffers.patterns.covered.extend(variant);
        }
        self.buffers.patterns.covered.len() == self.program.boxes[subject].children as usize
    }

    /// Reports what keeps the arms from fitting the enum that comes nearest.
    #[cold]
    fn explain_misfit(&mut self, pos: Pos, has_default: bool, cases: &[Case], requirements: &[Requirement]) {
        let candidates = self.buffers.patterns.candidates.clone();
        let distance =
            |&subject: &BoxId| (!self.has_shapes(subject, cases, requirements), self.program.boxes[subject].children);
        let Some(subject) = candidates.into_iter().rev().min_by_key(distance) else { return };
        for case in cases {
            if let Some(variant) = self.variant_of(subject, case) {
                self.require_shape(variant, case.shape(requirements));
            }
        }
        if self.covers(subject, cases) {
            return;
        }
        self.fail(|checker| {
            let variants = checker.program.boxes.variants(subject);
            let missing = variants.filter(|variant| !checker.buffers.patterns.covered.contains(variant));
            let missing: Vec<_> = missing.map(|variant| format!("`{}`", checker.program.box_name(variant))).collect();
            let help = "a match on an enum names every variant; `_` does not stand for them";
            Problem::new(Code::NotExhaustive, pos, format!("this `match` has no arm for {}", missing.join(", ")))
                .maybe_help(has_default.then(|| help.to_owned()))
        });
    }

    /// Resolves a pattern that no enum explains together with the others, and says whether its name is known. It
    /// takes the type of its name, or else (or also) the variants of its name that have its shape.
    fn on_its_own(&mut self, case: Case, requirements: &[Requirement], takes_both: bool) -> bool {
        let shape = case.shape(requirements);
        let (kind, nominal) = case.as_type;
        if takes_both || !case.is_type() {
            self.gather_variants(case);
        }
        let mut variants = mem::take(&mut self.buffers.boxes);
        let nearest = variants.first().copied();
        variants.retain(|&variant| self.has_shape(variant, shape));
        let blamed = if case.is_type() { nominal.filter(|_| !shape.fields.is_empty()) } else { nearest };
        if let Some(blamed) = blamed.filter(|_| variants.is_empty()) {
            self.require_shape(blamed, shape);
        }
        let id = self.program.meanings.add_type(kind, variants.drain(..).chain(nominal));
        self.buffers.boxes = variants;
        self.define(&case, id);

        let is_known = case.is_type() || nearest.is_some();
        if !is_known {
            self.unknown_pattern(case);
        }
        is_known
    }

    #[cold]
    fn unknown_pattern(&mut self, case: Case) {
        let name = &self.program.shards[self.function.shard as usize].symbols[case.name];
        let is_type = self.program.nominal_type(self.function.file, name, self.in_view) != (None, None);
        self.unknown_once(case.name, |checker| {
            let program = &*checker.program;
            let name = checker.text(case.name);
            if is_type {
                let message = format!("a pattern of the type `{name}` binds only the value itself");
                return Problem::new(Code::WrongShape, case.pos, message).help(format!("write `{name}(value)`"));
            }
            let variants = program.namespace.all_short_names().map(|name| &program.names[name]);
            checker.unknown(
                "type or variant",
                name,
                case.pos,
                variants.chain(Kind::with_names().map(|kind| kind.name())),
            )
        });
    }
}
