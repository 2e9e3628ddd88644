//! Keeps account of every block of a VM's heap, by the calls that allocated it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::runtime::BlockWatcher;
use crate::vm::Calls;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Amount {
    pub bytes: u64,
    pub blocks: u64,
}

impl std::ops::AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        (self.bytes, self.blocks) = (self.bytes + other.bytes, self.blocks + other.blocks);
    }
}

/// What one stack has allocated. Time is measured in the bytes that all have.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Account {
    pub total: Amount,
    pub live: Amount,
    /// The most that it has had live.
    pub most: Amount,
    /// What it had live when the whole heap was at its peak.
    pub at_peak: Amount,
    /// The sum of its blocks' lifetimes.
    pub lifetimes: u64,
    /// The peak that `at_peak` is of. If there has been a later one, the account has not changed since that.
    peak_time: u64,
}

pub(crate) struct Ledger {
    find_calls: Box<dyn Fn() -> Calls>,
    book: RefCell<Book>,
}

#[derive(Default)]
struct Book {
    accounts: Vec<Account>,
    by_calls: FxHashMap<Calls, usize>,
    blocks: FxHashMap<usize, Block>,
    time: u64,
    live: u64,
    peak: u64,
    peak_time: u64,
}

struct Block {
    account: usize,
    bytes: u64,
    birth: u64,
}

impl Ledger {
    pub fn new(find_calls: impl Fn() -> Calls + 'static) -> Self {
        Self { find_calls: Box::new(find_calls), book: RefCell::default() }
    }

    /// Each stack with its account as it stands, and the time of the peak.
    pub(super) fn accounts(&self) -> (Vec<(Calls, Account)>, u64) {
        let book = self.book.borrow();
        let mut accounts = book.accounts.clone();
        accounts.iter_mut().for_each(|account| account.catch_up(book.peak_time));
        for block in book.blocks.values() {
            accounts[block.account].add_lifetime(book.time - block.birth);
        }
        (book.by_calls.iter().map(|(calls, &index)| (calls.clone(), accounts[index])).collect(), book.peak_time)
    }
}

impl Account {
    /// Adds another's amounts. The sum of their `most` may be more than they ever had together.
    pub fn absorb(&mut self, other: &Self) {
        self.total += other.total;
        self.live += other.live;
        self.most += other.most;
        self.at_peak += other.at_peak;
        self.add_lifetime(other.lifetimes);
    }

    fn catch_up(&mut self, peak_time: u64) {
        if std::mem::replace(&mut self.peak_time, peak_time) != peak_time {
            self.at_peak = self.live;
        }
    }

    fn add_lifetime(&mut self, time: u64) {
        self.lifetimes = self.lifetimes.saturating_add(time);
    }
}

impl BlockWatcher for Ledger {
    fn allocated(&self, address: usize, bytes: usize) {
        let book = &mut *self.book.borrow_mut();
        let amount = Amount { bytes: bytes as u64, blocks: 1 };
        let index = *book.by_calls.entry((self.find_calls)()).or_insert_with(|| {
            book.accounts.push(Account::default());
            book.accounts.len() - 1
        });
        let account = &mut book.accounts[index];
        account.catch_up(book.peak_time);
        account.total += amount;
        account.live += amount;
        account.most = account.most.max(account.live);
        (book.time, book.live) = (book.time + amount.bytes, book.live + amount.bytes);
        book.blocks.insert(address, Block { account: index, bytes: amount.bytes, birth: book.time });
        if book.live > book.peak {
            (book.peak, book.peak_time) = (book.live, book.time);
        }
    }

    fn freed(&self, address: usize) {
        let book = &mut *self.book.borrow_mut();
        let Some(Block { account, bytes, birth }) = book.blocks.remove(&address) else { return };
        let account = &mut book.accounts[account];
        account.catch_up(book.peak_time);
        account.live = Amount { bytes: account.live.bytes - bytes, blocks: account.live.blocks - 1 };
        account.add_lifetime(book.time - birth);
        book.live -= bytes;
    }
}
