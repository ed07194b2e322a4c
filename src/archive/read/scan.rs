//! Runs a closure on every class of the input.

use std::iter;
use std::num::NonZeroUsize;

use super::arguments::Expansion;
use super::parallel::map_in_order;
use super::reader::Reader;
use super::walk::{Found, Step, Walk};
use super::{Cause, ClassError, Inputs, Log, Observer, Origin, Problem};

/// Classes go to a thread in batches of about this size, a few milliseconds of work.
const BATCH_BYTES: u64 = 256 << 10;
/// What any step weighs, so that batches of tiny classes stay short.
const STEP_BYTES: u64 = 1 << 10;
/// How far each thread may run ahead of a slow class. With an archive weighing at least a batch,
/// the total also keeps the open files below the usual limit of 256.
const BATCHES_PER_THREAD: u64 = 32;
const MOST_BATCHES: u64 = 192;

/// Calls `work` on the bytes of every class, on several threads that each have a state from
/// `init`. Results go to `sink` and problems to `observer`, both on the calling thread and in an
/// order that depends on the input alone. An error from `work` is a problem with that class; one
/// from `sink` ends the scan.
///
/// Returns the number of files and entries that could not be read.
pub fn scan<S, T: Send, E>(
    inputs: &Inputs,
    observer: &mut dyn Observer,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &Origin, &[u8]) -> Result<T, ClassError> + Sync,
    mut sink: impl FnMut(T, &mut dyn Observer) -> Result<(), E>,
) -> Result<u64, E> {
    let mut log = Log::new(inputs, observer);
    let work = |state: &mut S, found: &Found, bytes: &[u8]| work(state, &found.origin, bytes);
    run_steps(Expansion::of(&inputs.arguments), inputs.jobs, init, work, |step| {
        match step {
            Step::Class(result) => {
                log.class_done();
                return sink(result, log.observer);
            }
            Step::Problem(problem) => log.report(problem),
            Step::ArchiveEnd(_) | Step::Node(_) => {}
        }
        Ok(())
    })?;
    Ok(log.finish())
}

/// Like [`scan`], but shows the sink every step of the walk.
pub(crate) fn run_steps<S, T: Send, E>(
    expansion: Expansion,
    jobs: NonZeroUsize,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &Found, &[u8]) -> Result<T, ClassError> + Sync,
    mut sink: impl FnMut(Step<T>) -> Result<(), E>,
) -> Result<(), E> {
    let mut walk = Walk::new(expansion);
    let batches = iter::from_fn(|| {
        let (mut batch, mut total) = (Vec::new(), 0);
        while total < BATCH_BYTES
            && let Some(step) = walk.next()
        {
            total += weight(&step);
            batch.push(step);
        }
        (!batch.is_empty()).then_some((batch, total))
    });
    let run = |(reader, state): &mut (Reader, S), step: Step<Found>| match step {
        Step::Class(found) => found
            .read(reader)
            .and_then(|bytes| work(state, &found, bytes).map_err(Cause::Class))
            .map_or_else(|cause| Step::Problem(Problem::new(&found.origin, cause)), Step::Class),
        Step::ArchiveEnd(archive) => Step::ArchiveEnd(archive),
        Step::Node(node) => Step::Node(node),
        Step::Problem(problem) => Step::Problem(problem),
    };
    map_in_order(
        batches,
        jobs,
        BATCHES_PER_THREAD.saturating_mul(jobs.get() as u64).min(MOST_BATCHES) * BATCH_BYTES,
        || (Reader::default(), init()),
        |state, batch| batch.into_iter().map(|step| run(state, step)).collect::<Vec<_>>(),
        |results| results.into_iter().try_for_each(&mut sink),
    )
}

/// Stands for the work that a step takes and the memory that it holds until it is delivered.
fn weight(step: &Step<Found>) -> u64 {
    match step {
        Step::Class(found) => found.bytes.clamp(STEP_BYTES, 4 * BATCH_BYTES),
        Step::ArchiveEnd(archive) => {
            let unpacked = archive.entry.as_ref().filter(|entry| !entry.is_stored());
            unpacked.map_or(0, |entry| entry.bytes).max(BATCH_BYTES)
        }
        Step::Node(_) | Step::Problem(_) => STEP_BYTES,
    }
}
