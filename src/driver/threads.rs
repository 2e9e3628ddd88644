//! Shares a batch of files among workers, with the same result for any number of them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::observer::Watch;
use super::worker::{Job, Part, Settings, Task, Worker};
use crate::base::cores::Home;
use crate::base::huge_pages::Guess;
use crate::base::{FileId, Source};
use crate::mir::Shard;
use crate::syntax::{Chunk, split};

/// A thread has to have this much source to pay for its start.
const BYTES_PER_THREAD: usize = 96 << 10;
/// Small enough that threads finish together, large enough that cutting costs nothing.
const CHUNK_BYTES: usize = 48 << 10;

#[derive(Default)]
pub(super) struct Pool {
    pub workers: Vec<Worker>,
    /// Of every batch so far, in the order of files and of their text.
    pub parts: Vec<Part>,
}

/// Files to compile, each with whether it is an input.
pub(super) struct Batch<'a, Files> {
    pub files: Files,
    pub sources: &'a [Source],
    pub shards: &'a mut Vec<Shard>,
    pub settings: Settings,
}

impl Pool {
    pub fn clear(&mut self) {
        self.workers.iter_mut().for_each(Worker::clear);
        self.parts.clear();
    }

    pub fn compile(&mut self, batch: Batch<impl Iterator<Item = (FileId, bool)> + Clone>, watch: &mut Watch) {
        let Batch { files, sources, shards, settings } = batch;
        let bytes: usize = files.clone().map(|(file, _)| sources[file.index()].text().len()).sum();
        let useful = bytes / BYTES_PER_THREAD;
        let threads = match settings.options.jobs {
            _ if useful < 2 || watch.0.is_some() => 1,
            jobs => jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from).min(useful),
        };
        self.workers.resize_with(self.workers.len().max(threads), Worker::default);
        shards.resize_with(shards.len().max(threads), Shard::default);

        let mut finished = Vec::new();
        if threads > 1 {
            let tasks = files.clone().flat_map(|(file, is_input)| {
                split(sources[file.index()].text(), CHUNK_BYTES).map(move |chunk| Task { file, is_input, chunk })
            });
            finished = self.run_tasks(&tasks.collect::<Vec<_>>(), threads, bytes, sources, shards, settings);
        } else if useful > 0 {
            self.workers[0].reserve_for_source(&mut shards[0], bytes, Guess::Close);
        }
        let mut finished = finished.into_iter().peekable();
        for (file, is_input) in files {
            let first = self.parts.len();
            self.parts.extend(std::iter::from_fn(|| finished.next_if(|part| part.task.file == file)));
            if !fit_together(&self.parts[first..]) {
                self.parts.truncate(first);
                let job = Job {
                    task: Task { file, is_input, chunk: Chunk::WHOLE },
                    source: &sources[file.index()],
                    settings,
                    watch,
                };
                self.parts.push(self.workers[0].compile(job, 0, &mut shards[0]));
            }
        }
    }

    /// The parts of all tasks, in order.
    fn run_tasks(
        &mut self,
        tasks: &[Task],
        threads: usize,
        bytes: usize,
        sources: &[Source],
        shards: &mut [Shard],
        settings: Settings,
    ) -> Vec<Part> {
        let next = AtomicUsize::new(0);
        // Many threads get uneven shares, and the huge pages that they leave half empty would add up.
        let share = if threads > 2 { bytes / threads / 2 } else { bytes / threads };
        let work = |(index, (worker, shard)): (usize, (&mut Worker, &mut Shard))| {
            worker.reserve_for_source(shard, share, Guess::Loose);
            while let Some(&task) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
                let job = Job { task, source: &sources[task.file.index()], settings, watch: &mut Watch(None) };
                let part = worker.compile(job, index, shard);
                worker.finished.push(part);
            }
            // Those of many threads would add up, and the linker is yet to need its memory.
            if index >= 2 {
                worker.free_parse_buffers();
            }
        };
        thread::scope(|scope| {
            let mut hands = self.workers.iter_mut().zip(shards).enumerate().take(threads);
            let own = hands.next();
            let home = Home::here();
            // If a thread cannot start, the others do its share.
            for hand in hands {
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    home.move_away(hand.0);
                    work(hand);
                });
                // It can move only once it has run.
                thread::yield_now();
            }
            if let Some(own) = own {
                work(own);
            }
        });
        let mut parts: Vec<_> = self.workers.iter_mut().flat_map(|worker| worker.finished.drain(..)).collect();
        parts.sort_unstable_by_key(|part| (part.task.file, part.task.chunk.start.offset));
        parts
    }
}

/// Whether the parts of a file are what one parse of it would give. With errors that is not worth working out.
fn fit_together(parts: &[Part]) -> bool {
    match parts {
        [] => false,
        [_] => true,
        _ => {
            let follows =
                |[part, next]: &[Part; 2]| part.outcome.end == Some(next.task.chunk.start) && !part.outcome.has_script;
            parts.iter().all(|part| part.problems.is_empty()) && parts.array_windows().all(follows)
        }
    }
}
