//! The analysis of a loop as owned data with names and locations, for `--explain` and for tools.

use serde::Serialize;

use super::{
    ConditionRole, LoopAnalysis, LoopFeatures, Pattern, Promoter, PromotionResult, Reason, StepKind, VariableScope,
};
use crate::base::{Code, Interner, Label, List, Location, Problem, Report, ReportKind, Source};
use crate::joinir::structured::Structured;
use crate::resolve::{BindingId, Bindings};
use crate::syntax::Locator;

/// What `--explain` says of one loop.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LoopReport {
    /// The function that it stands in.
    pub function: String,
    /// Where it starts.
    pub location: Location,
    /// Its shapes.
    pub patterns: Vec<Pattern>,
    /// The variables that its step takes.
    pub env: Vec<String>,
    /// The variables whose last values are read after it.
    pub exit_values: Vec<String>,
    /// The steps of a trip.
    pub schedule: Vec<StepReport>,
    /// Its header, break and continue conditions.
    pub conditions: Vec<ConditionReport>,
    /// Whether the trips that only advance its index are skipped in one go.
    pub skips_ahead: bool,
}

/// One step of a trip.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StepReport {
    /// What it does.
    pub kind: StepKind,
    /// The line on which it starts.
    pub line: u32,
}

/// One condition of a loop.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ConditionReport {
    /// What it decides.
    pub kind: ConditionRole,
    /// Where it stands.
    pub location: Location,
    /// The variables that it reads.
    pub variables: Vec<VariableReport>,
    /// What promotion made of its tests on body-locals.
    pub promotions: Vec<PromotionReport>,
}

/// One variable of a condition.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VariableReport {
    /// Its name.
    pub name: String,
    /// Where it stands with respect to the loop.
    pub scope: VariableScope,
}

/// What promotion made of one test.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "result")]
pub enum PromotionReport {
    /// It became a probe.
    Promoted {
        /// The promoter that recognised it.
        by: Promoter,
        /// The variable that it was written on.
        variable: String,
        /// The label of the carrier.
        carrier: String,
    },
    /// It stays as written.
    CannotPromote {
        /// What kept the promoters from taking it.
        reason: Reason,
        /// The reason in words.
        message: &'static str,
        /// The rewrite that would help.
        help: &'static str,
        /// Its body-locals.
        vars: Vec<String>,
    },
}

/// What a report is made from.
pub(crate) struct Subject<'a> {
    pub name: String,
    pub function: &'a Structured,
    pub bindings: &'a Bindings,
    pub symbols: &'a Interner,
    pub source: &'a Source,
}

impl LoopAnalysis {
    /// A report on each loop, in the order of the source.
    pub(crate) fn reports(
        &self,
        Subject { name, function, bindings, symbols, source }: Subject,
        locator: &mut Locator,
    ) -> Vec<LoopReport> {
        let label = |binding| bindings.label(binding, symbols).to_string();
        let labels = |list: List<BindingId>| self.variables[list].iter().copied().map(label).collect();
        let promotion = |result: &PromotionResult| match *result {
            PromotionResult::Promoted { by, original, carrier } => {
                PromotionReport::Promoted { by, variable: label(original), carrier: label(carrier) }
            }
            PromotionResult::CannotPromote { reason, vars } => PromotionReport::CannotPromote {
                reason,
                message: reason.message(),
                help: reason.rewrite(),
                vars: labels(vars),
            },
        };
        let mut reports = Vec::new();
        for (id, repeated) in function.loops.iter() {
            let info = self.info(id);
            let conditions = self.conditions[info.conditions].iter().map(|condition| ConditionReport {
                kind: condition.kind,
                location: locator.locate(source, condition.pos),
                variables: self.condition_variables[condition.scope.0]
                    .iter()
                    .map(|read| VariableReport { name: label(read.binding), scope: read.scope })
                    .collect(),
                promotions: self.results[condition.results].iter().map(promotion).collect(),
            });
            let steps = self.schedule(id, function, bindings).into_iter();
            reports.push(LoopReport {
                function: name.clone(),
                conditions: conditions.collect(),
                location: locator.locate(source, repeated.pos),
                patterns: info.features.patterns().collect(),
                env: labels(info.carriers.carried),
                exit_values: labels(info.carriers.exit_line.0),
                schedule: steps
                    .map(|step| StepReport { kind: step.kind, line: source.line_column(step.pos).0 })
                    .collect(),
                skips_ahead: info.features.contains(LoopFeatures::SKIPS_AHEAD),
            });
        }
        reports.sort_by_key(|report| report.location.span.start);
        reports
    }

    /// An error for each test that could not be promoted.
    pub(crate) fn refuse_unpromoted(&self, bindings: &Bindings, symbols: &Interner, problems: &mut Vec<Problem>) {
        for condition in self.conditions.values() {
            for result in &self.results[condition.results] {
                let PromotionResult::CannotPromote { reason, vars } = *result else { continue };
                let message = format!("cannot promote this condition: {}", reason.message());
                let problem = Problem::new(Code::CannotPromote, condition.pos, message).help(reason.rewrite());
                problems.push(self.variables[vars].iter().fold(problem, |problem, &binding| {
                    problem.related(
                        bindings[binding].pos,
                        format!("`{}` is a LoopBodyLocal", bindings.label(binding, symbols)),
                    )
                }));
            }
        }
    }
}

impl LoopReport {
    /// The report on the loop's source lines. `styled` adds ANSI colours.
    pub fn render(&self, styled: bool) -> String {
        let patterns = self.patterns.iter().map(|pattern| match pattern {
            Pattern::P1 => "P1 (simple)",
            Pattern::P2 => "P2 (break)",
            Pattern::P3 => "P3 (if-sum)",
            Pattern::P4 => "P4 (continue)",
        });
        let steps: Vec<_> = self.schedule.iter().map(|step| format!("{:?}", step.kind)).collect();
        let mut notes = vec![
            format!("env: [{}]", self.env.join(", ")),
            format!("exit values: [{}]", self.exit_values.join(", ")),
            format!("schedule: [{}]", steps.join(", ")),
        ];
        notes.extend(self.skips_ahead.then(|| "trips that only advance the index are skipped in one go".to_owned()));
        let related: Vec<_> = self.conditions.iter().flat_map(ConditionReport::labels).collect();
        let mut rewrites: Vec<_> = self
            .conditions
            .iter()
            .flat_map(|condition| &condition.promotions)
            .filter_map(|promotion| match promotion {
                PromotionReport::CannotPromote { help, .. } => Some(*help),
                PromotionReport::Promoted { .. } => None,
            })
            .collect();
        rewrites.sort_unstable();
        rewrites.dedup();
        let help = rewrites.join("\n");
        let report = Report {
            kind: ReportKind::Note,
            code: None,
            message: &format!("loop in {}: {}", self.function, patterns.collect::<Vec<_>>().join(", ")),
            location: Some(&self.location),
            related: &related,
            notes: &notes,
            help: Some(help.as_str()).filter(|help| !help.is_empty()),
        };
        report.render(styled)
    }
}

impl ConditionReport {
    /// One label for its variables, and one for each promotion.
    fn labels(&self) -> impl Iterator<Item = Label> {
        let variables: Vec<_> = self.variables.iter().map(|read| format!("{} ({:?})", read.name, read.scope)).collect();
        let variables = if variables.is_empty() { "no variables".to_owned() } else { variables.join(", ") };
        let scope = format!("{}: {variables}", format!("{:?}", self.kind).to_lowercase());
        let promotions = self.promotions.iter().map(|promotion| match promotion {
            PromotionReport::Promoted { by, variable, carrier } => format!("{variable} promoted to {carrier} ({by:?})"),
            PromotionReport::CannotPromote { message, vars, .. } => {
                format!("cannot promote {}: {message}", vars.join(", "))
            }
        });
        std::iter::once(scope).chain(promotions).map(|message| Label { location: self.location.clone(), message })
    }
}
