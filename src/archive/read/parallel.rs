//! A parallel map that keeps the order of its jobs and holds only a few of them at a time.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread;

/// Runs `work` on up to `threads` threads, each with its own state, and gives the results to `sink`
/// on the calling thread, in order, until it fails.
///
/// Each job comes with a weight. No job is drawn while those undelivered weigh over `capacity`.
pub(crate) fn map_in_order<J: Send, S, R: Send, E>(
    jobs: impl Iterator<Item = (J, u64)>,
    threads: NonZeroUsize,
    capacity: u64,
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, J) -> R + Sync,
    mut sink: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let (queue, inbox) = mpsc::channel::<(J, mpsc::SyncSender<R>)>();
    let inbox = Mutex::new(inbox);
    let stopped = AtomicBool::new(false);
    let take = || inbox.lock().ok()?.recv().ok().filter(|_| !stopped.load(Ordering::Relaxed));
    let serve = || {
        let mut state = init();
        while let Some((job, reply)) = take() {
            // Nobody listens once the sink has failed.
            let _ = reply.send(work(&mut state, job));
        }
    };

    thread::scope(|scope| {
        // Moved in, so that leaving the scope closes the queue and ends the workers.
        let queue = queue;
        let mut jobs = jobs.fuse();
        let mut pending = VecDeque::new();
        let (mut load, mut workers, mut own_state) = (0, 0, None);
        loop {
            while load <= capacity
                && let Some((job, weight)) = jobs.next()
            {
                // A system that is short of threads or memory makes the run slower, no more.
                if workers < threads.get()
                    && thread::Builder::new().spawn_scoped(scope, serve).is_ok()
                {
                    workers += 1;
                }
                let (reply, result) = mpsc::sync_channel(1);
                if workers == 0 {
                    let _ = reply.send(work(own_state.get_or_insert_with(&init), job));
                } else {
                    let _ = queue.send((job, reply));
                }
                pending.push_back((result, weight));
                load += weight;
            }
            let Some((result, weight)) = pending.pop_front() else {
                return Ok(());
            };
            load -= weight;
            // No result means that a worker panicked, which the scope passes on.
            let Ok(result) = result.recv() else {
                return Ok(());
            };
            sink(result).inspect_err(|_| stopped.store(true, Ordering::Relaxed))?;
        }
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const FOUR: NonZeroUsize = NonZeroUsize::new(4).unwrap();

    #[test]
    fn results_keep_their_order_when_the_first_job_ends_last() {
        let (done, wait) = mpsc::channel();
        let wait = Mutex::new(wait);
        let work = |(): &mut (), job: u32| {
            match job {
                0 => wait.lock().unwrap().recv().unwrap(),
                9 => done.send(()).unwrap(),
                _ => {}
            }
            job
        };
        let mut results = Vec::new();
        let sink = |job| {
            results.push(job);
            Ok::<(), ()>(())
        };
        map_in_order((0..10).map(|job| (job, 1)), FOUR, 10, || (), work, sink).unwrap();
        assert_eq!(results, Vec::from_iter(0..10));
    }

    #[test]
    fn jobs_are_drawn_only_as_results_leave_and_not_after_a_failure() {
        let drawn = Cell::new(0);
        let jobs = (0..).map(|job: u32| (job, 2)).inspect(|_| drawn.set(drawn.get() + 1));
        let sink = |job| if job == 100 { Err(drawn.get()) } else { Ok(()) };
        assert_eq!(map_in_order(jobs, FOUR, 8, || (), |(), job| job, sink), Err(105));
        assert_eq!(drawn.get(), 105);
    }
}
