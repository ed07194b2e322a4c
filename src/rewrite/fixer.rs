//! The library's way to rewrite a class: bytes in, bytes out.

use super::pass_manager::{PassManager, Passes};
use crate::asm::{ClassState, MethodReport, Options, Replayer};
use crate::classfile::{Class, Error, Method, write};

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
/// As [`Class::parse`]. A method that cannot be rewritten is not an error: see [`Outcome`].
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

/// What became of a method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MethodFix {
    /// The method as it was.
    pub before: MethodReport,
    /// Whether it changed.
    pub outcome: Outcome,
    /// If it was rewritten but still costs [`MethodReport::WARNING_COST`] or more, why.
    pub still_flagged: Option<String>,
}

/// The result of trying to rewrite a method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was rewritten, and now measures as given.
    Rewritten(Box<MethodReport>),
    /// It stays byte for byte, for the reason given.
    LeftAlone(String),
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
        let mut state = ClassState::new(class, self.replayer.options);
        let mut manager = PassManager::new(class, &mut self.replayer);
        let (mut methods, mut replacements) = (Vec::new(), Vec::new());
        for method in class.methods().filter(|method| wanted(method)) {
            let before = manager.replayer.measure(method, method.code_attribute(), &mut state);
            if before.cost() < self.min_cost && before.is_exact() {
                continue;
            }
            let (outcome, still_flagged) = match manager.improve(method, &before, Passes::BOTH) {
                Ok(rewrite) => {
                    replacements.push((method.entry.code.clone(), rewrite.code));
                    (Outcome::Rewritten(Box::new(rewrite.report)), rewrite.still_flagged)
                }
                Err(obstacle) => (Outcome::LeftAlone(obstacle.to_string()), None),
            };
            methods.push(MethodFix { before, outcome, still_flagged });
        }
        let bytes = (!replacements.is_empty())
            .then(|| write::patch_class(class, &manager.constants, &replacements));
        Fixed { bytes, methods }
    }
}
