//! Where a program allocates.

use std::collections::BTreeMap;
use std::{fmt, io};

use serde_json::json;

use super::ledger::{Account, Amount, Ledger};
use super::{Frame, ROWS};
use crate::link::ProgramData;

/// What a program has allocated, by call stack. It displays as a table of the ten lines that have allocated most.
#[derive(Clone, Debug)]
pub struct HeapProfile {
    name: String,
    /// Each stack from the inside out. The VM's own blocks have one frame that says so.
    stacks: BTreeMap<Vec<Frame>, Account>,
    peak_time: u64,
}

impl HeapProfile {
    pub(crate) fn new(program: &ProgramData, ledger: &Ledger) -> Self {
        let (accounts, peak_time) = ledger.accounts();
        let mut stacks = BTreeMap::<_, Account>::new();
        for (calls, account) in accounts {
            let mut stack: Vec<_> = calls.iter().rev().map(|call| Frame::of(program, call)).collect();
            stack.extend(calls.is_empty().then(|| Frame { function: super::VM_ITSELF.to_owned(), line: None }));
            stacks.entry(stack).or_default().absorb(&account);
        }
        let entry = program.sources[..program.source_count].first();
        Self { name: entry.map_or(String::new(), |source| source.path().display().to_string()), stacks, peak_time }
    }

    fn sum(&self) -> Account {
        let mut sum = Account::default();
        self.stacks.values().for_each(|account| sum.absorb(account));
        sum
    }

    /// Writes the JSON of valgrind's DHAT, which its `dh_view.html` shows. Time is counted in bytes allocated.
    pub fn write_dhat(&self, out: impl io::Write) -> io::Result<()> {
        let mut names = vec!["[root]".to_owned()];
        let mut numbers = BTreeMap::new();
        let mut points = Vec::new();
        for (stack, account) in &self.stacks {
            let number = |frame| {
                *numbers.entry(frame).or_insert_with(|| {
                    names.push(Frame::to_string(frame));
                    names.len() - 1
                })
            };
            let Account { total, live, most, at_peak, lifetimes, .. } = account;
            points.push(json!({
                "tb": total.bytes, "tbk": total.blocks, "tl": lifetimes, "mb": most.bytes, "mbk": most.blocks,
                "gb": at_peak.bytes, "gbk": at_peak.blocks, "eb": live.bytes, "ebk": live.blocks,
                "fs": stack.iter().map(number).collect::<Vec<_>>(),
            }));
        }
        let file = json!({
            "dhatFileVersion": 2, "mode": "hakoc-heap", "verb": "Allocated", "bklt": true, "bkacc": false,
            "tu": "bytes", "Mtu": "MB", "tuth": 500, "cmd": self.name, "pid": std::process::id(),
            "tg": self.peak_time, "te": self.sum().total.bytes, "pps": points, "ftbl": names,
        });
        Ok(serde_json::to_writer(out, &file)?)
    }
}

impl fmt::Display for HeapProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = BTreeMap::<_, Account>::new();
        self.stacks.iter().for_each(|(stack, account)| rows.entry(&stack[0]).or_default().absorb(account));
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by_key(|(_, account)| std::cmp::Reverse(account.total));
        writeln!(
            f,
            "Heap profile, in bytes\n\n{:>14} {:>12} {:>12} {:>11}  line",
            "in total", "at the peak", "at the end", "blocks"
        )?;
        let mut row = |name: &dyn fmt::Display, Account { total: Amount { bytes, blocks }, at_peak, live, .. }| {
            writeln!(f, "{bytes:>14} {:>12} {:>12} {blocks:>11}  {name}", at_peak.bytes, live.bytes)
        };
        row(&"all", self.sum())?;
        rows.into_iter().take(ROWS).try_for_each(|(frame, account)| row(frame, account))
    }
}
