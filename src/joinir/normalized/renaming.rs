//! What each operand of Structured JoinIR stands for in SSA form, at the point that lowering has reached.

use crate::joinir::Operand;
use crate::joinir::structured::Structured;
use crate::resolve::BindingId;

/// The storage of a [`Current`]. It is never cleared: a row is written before it is read.
#[derive(Default)]
pub(super) struct Renaming(Vec<Operand>);

/// A row for each instruction's result, a spare one, and one for each variable.
pub(super) struct Current<'a> {
    rows: &'a mut [Operand],
    first_variable: u32,
}

impl Renaming {
    pub fn start(&mut self, function: &Structured) -> Current<'_> {
        let first_variable = function.insts.len() + 1;
        let len = first_variable + function.usage.len();
        if self.0.len() < len {
            self.0.resize(len, Operand::NULL);
        }
        let rows = &mut self.0[..len];
        Current { rows, first_variable: first_variable as u32 }
    }
}

impl Current<'_> {
    /// The same, borrowed. A copy in a local stays in registers.
    #[inline]
    pub fn reborrow(&mut self) -> Current<'_> {
        Current { rows: self.rows, first_variable: self.first_variable }
    }

    /// The SSA operand for a result or a variable. A constant stands for itself.
    #[inline(always)]
    pub fn rename(&self, operand: Operand) -> Operand {
        let row = operand.row(self.first_variable);
        let last = self.rows.len() - 1;
        std::hint::select_unpredictable(row > last, operand, self.rows[row.min(last)])
    }

    #[inline(always)]
    pub fn get(&self, variable: BindingId) -> Operand {
        self.rows[self.first_variable as usize + variable.index()]
    }

    #[inline(always)]
    pub fn set(&mut self, variable: BindingId, value: Operand) {
        self.define(Some(variable), value);
    }

    /// Notes the result of an instruction, and assigns it to the target or else to the spare row.
    #[inline(always)]
    pub fn set_result(&mut self, inst: usize, target: Option<BindingId>, value: Operand) {
        self.rows[inst] = value;
        self.define(target, value);
    }

    #[inline(always)]
    fn define(&mut self, target: Option<BindingId>, value: Operand) {
        let after_spare = target.map_or(0, |variable| variable.index() + 1);
        self.rows[self.first_variable as usize - 1 + after_spare] = value;
    }
}
