//! States inside blocks, rebuilt from the state that the solver keeps for each block.

use rustc_hash::FxHashMap;

use crate::cfg::NodeId;

/// Keeps a copy of the state every so many instructions, so that no order of questions makes it
/// run a long block from its start again and again.
#[derive(Debug)]
pub(crate) struct Checkpoints<S> {
    interval: usize,
    /// For a block, the states after one interval, two intervals and so on.
    saved: FxHashMap<NodeId, Vec<S>>,
    /// The last answer: a block, a number of steps into it, and the state there.
    current: Option<(NodeId, usize, S)>,
}

impl<S: Clone> Checkpoints<S> {
    /// For states of at most `width` values. The wider they are, the fewer are kept.
    pub fn new(width: usize) -> Self {
        Self { interval: (width / 8).clamp(32, 512), saved: FxHashMap::default(), current: None }
    }

    /// The state so many `steps` into a block. `step` is told how many steps were taken before.
    pub fn seek(
        &mut self,
        block: NodeId,
        steps: usize,
        start: impl FnOnce() -> S,
        mut step: impl FnMut(&mut S, usize),
    ) -> &S {
        let saved = self.saved.entry(block).or_default();
        let passed = saved.len().min(steps / self.interval);
        let nearest = passed * self.interval;
        let (from, mut state) = match self.current.take() {
            Some((last, taken, state)) if last == block && (nearest..=steps).contains(&taken) => {
                (taken, state)
            }
            _ => (nearest, saved[..passed].last().map_or_else(start, S::clone)),
        };
        for taken in from..steps {
            step(&mut state, taken);
            if taken + 1 == (saved.len() + 1) * self.interval {
                saved.push(state.clone());
            }
        }
        &self.current.insert((block, steps, state)).2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_in_any_order_take_few_steps() {
        let mut checkpoints = Checkpoints::new(10);
        let (mut random, mut total) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..10_000 {
            let (block, steps) = (random.u32(..2), random.usize(..30_000));
            let step = |state: &mut (u32, usize), taken| {
                assert_eq!(state.1, taken);
                state.1 += 1;
                total += 1;
            };
            assert_eq!(
                *checkpoints.seek(NodeId(block), steps, || (block, 0), step),
                (block, steps)
            );
        }
        assert!(total < 2 * 30_000 + 32 * 10_000, "{total} steps");
    }
}
