//! The library's way to rewrite a class: bytes in, bytes out.

use super::judge::{Interest, Judge};
use super::outcome::MethodFix;
use super::trials::Trials;
use crate::asm::{MethodReport, Options, Replayer};
use crate::classfile::{Class, Error, Method};

/// Rewrites the flagged methods of one class file, with the default [`FixOptions`].
///
/// ```
/// let bytes = std::fs::read("classfiles/java/demo/GuardChain.class")?;
/// let fixed = jvmframes::fix(&bytes)?.bytes.expect("`run` is flagged");
/// assert!(jvmframes::analyze(&fixed)?.methods.iter().all(|method| method.cost() < 100_000));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`Class::parse`]. A method that cannot be rewritten is not an error: see [`Outcome`](super::Outcome).
pub fn fix(bytes: &[u8]) -> Result<Fixed, Error> {
    Ok(Fixer::new(FixOptions::default()).fix(&Class::parse(bytes)?))
}

/// Settings of a [`Fixer`]. Start from [`FixOptions::default`] and assign the fields you need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct FixOptions {
    /// The replay that judges what is cheaper. Its budget also bounds the passes.
    pub replay: Options,
    /// Methods that cost less are not tried. [`MethodReport::WARNING_COST`] by default.
    pub min_cost: u64,
}

impl Default for FixOptions {
    fn default() -> Self {
        Self { replay: Options::default(), min_cost: MethodReport::WARNING_COST }
    }
}

/// What became of a class.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fixed {
    /// The new class file, or `None` if no method changed.
    pub bytes: Option<Vec<u8>>,
    /// The methods that were tried.
    pub methods: Vec<MethodFix>,
}

/// Rewrites classes. It keeps its buffers, so use one for many classes, and one on each thread.
#[derive(Debug)]
pub struct Fixer {
    replayer: Replayer,
    min_cost: u64,
}

impl Fixer {
    /// A fixer with the given settings.
    pub fn new(options: FixOptions) -> Self {
        Self {
            replayer: Replayer::new(Options { predict_limits: false, ..options.replay }),
            min_cost: options.min_cost,
        }
    }

    /// Tries each method that costs enough, or whose cost a budget left unknown.
    pub fn fix(&mut self, class: &Class<'_>) -> Fixed {
        self.fix_where(class, |_| true)
    }

    /// As [`Fixer::fix`], among the methods that `wanted` accepts.
    pub fn fix_where(
        &mut self,
        class: &Class<'_>,
        mut wanted: impl FnMut(&Method<'_>) -> bool,
    ) -> Fixed {
        let interest = |_, method: &Method<'_>| match wanted(method) {
            true => Interest::IfCostly,
            false => Interest::None,
        };
        let mut trials = Trials::run(class, &mut self.replayer, self.min_cost, interest);
        trials.flag_by_cost();
        let bytes = trials.patched_class();
        Fixed { bytes, methods: trials.results() }
    }

    /// Tries the methods that `judge` chooses, and keeps the rewrites that it accepts.
    pub fn fix_for(&mut self, class: &Class<'_>, judge: &mut dyn Judge) -> Fixed {
        let interest = |index, _: &Method<'_>| judge.interest(index);
        let mut trials = Trials::run(class, &mut self.replayer, self.min_cost, interest);
        // This ends, since each turn but the last takes a method on to its next fallback, or
        // leaves it alone.
        loop {
            let bytes = trials.patched_class();
            if bytes.as_deref().is_none_or(|new| trials.submit(new, judge)) {
                return Fixed { bytes, methods: trials.results() };
            }
        }
    }
}
