//! Finds the one method that a user means.

use std::cmp::Reverse;
use std::path::Path;

use super::selector::{Fit, Names};
use super::{AnalyzedClass, Batch, Record, Selector};
use crate::console::Console;
use crate::policy::{Policy, PolicyChecker};
use crate::text::names;
use jvmframes::archive::Origin;
use jvmframes::check::{CheckedMethod, Finding, Rule, Screening};
use jvmframes::{Class, Method, MethodReport};

/// How many of the candidates an ambiguous selector lists.
const CANDIDATES_SHOWN: usize = 20;
/// The likeness from which a name is suggested for a selector that matches nothing.
const CLOSE_ENOUGH: f64 = 0.5;

/// The archive on disk, if `path` is an origin such as `app.war!WEB-INF/lib/core.jar`.
pub fn outer_archive(path: &str) -> Option<&Path> {
    let prefixes = path.match_indices('!').map(|(end, _)| Path::new(&path[..end]));
    prefixes.filter(|_| !Path::new(path).exists()).find(|prefix| prefix.is_file())
}

/// Whether `origin` is `place`, or lies in that folder or archive.
fn is_within(origin: &Origin, place: &str) -> bool {
    let origin = origin.to_string();
    let rest = origin.strip_prefix(place.trim_end_matches(['/', '!']));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '!']))
}

/// A method, with the class file that it is in.
#[derive(Debug)]
pub struct Selected {
    /// Its place and counts.
    pub record: Record,
    /// Its counts, as the replay gave them.
    pub report: MethodReport,
    /// The most severe first.
    pub findings: Vec<Finding>,
    pub(super) origin: Origin,
    pub(super) bytes: Vec<u8>,
}

impl Selected {
    /// Calls `work` on the method.
    pub fn with_method<T>(&self, work: impl FnOnce(Method<'_>) -> T) -> Option<T> {
        let class = Class::parse(&self.bytes).ok()?;
        class.methods().find(|method| self.record.is_of(method)).map(work)
    }

    /// The findings with their true figures. A tool that is not named is only replayed until its
    /// verdict is certain, which does not tell how many parts it would need.
    pub(super) fn exact_findings(&self, policy: &Policy) -> Vec<Finding> {
        let tool = |finding: &Finding| finding.verdict.as_ref().map(|verdict| verdict.tool);
        let stopped = self.findings.iter().filter(|it| !it.exact && it.rule != Rule::OUT_OF_BUDGET);
        let mut naming = policy.clone();
        naming.settings.tools = stopped.filter_map(tool).collect();
        naming.settings.tools.dedup();
        let is_needed = policy.settings.tools.is_empty() && !naming.settings.tools.is_empty();
        let class = Class::parse(&self.bytes).ok().filter(|_| is_needed);
        let checked = class.iter().flat_map(|class| {
            let mut checker = PolicyChecker::new(&naming, Screening::MeasureAll);
            checker.check_where(class, |it| self.record.is_of(it), |_| true)
        });
        let again: Vec<_> = checked.flat_map(|method| method.findings).collect();
        let exact = |old: &Finding| {
            let new = again.iter().find(|new| new.rule == old.rule && tool(new) == tool(old));
            new.filter(|_| !old.exact).unwrap_or(old).clone()
        };
        self.findings.iter().map(exact).collect()
    }

    /// Replays the method again, with a budget that the rest of its class has not touched.
    pub(super) fn measure_alone(&mut self, policy: &Policy) -> Option<()> {
        let class = Class::parse(&self.bytes).ok()?;
        let is_wanted = |method: &Method<'_>| self.record.is_of(method);
        let mut checker = PolicyChecker::new(policy, Screening::MeasureAll);
        let method = checker.check_where(&class, is_wanted, |_| true).into_iter().next()?;
        self.record = Record {
            limits: None,
            ..Record::maker(&self.origin, &class)(&method.report, &method.findings)
        };
        (self.report, self.findings) = (method.report, method.findings);
        Some(())
    }
}

impl Record {
    /// Whether this is the record of `method`, given that the class is right.
    pub(super) fn is_of(&self, method: &Method<'_>) -> bool {
        method.name() == self.method && method.descriptor() == self.descriptor
    }
}

/// Why no single method was found.
pub struct NoSelection {
    pub message: String,
    /// If several methods fit equally, the worst of them.
    pub candidates: Vec<Record>,
}

/// The closest matches so far.
struct Matches {
    fit: Fit,
    count: usize,
    /// Worst first.
    candidates: Vec<Record>,
    worst: Selected,
}

impl Matches {
    fn merged(mut self, mut later: Self) -> Self {
        if self.fit != later.fit {
            return if self.fit > later.fit { self } else { later };
        }
        // A build has each class in a folder and again in a jar.
        if self.worst.bytes == later.worst.bytes {
            return self;
        }
        self.count += later.count;
        self.candidates.append(&mut later.candidates);
        self.candidates.sort_by_key(|record| Reverse((record.severity(), record.cost)));
        self.candidates.truncate(CANDIDATES_SHOWN);
        let rank = |it: &Self| (it.worst.record.severity(), it.worst.record.cost);
        if rank(&later) > rank(&self) {
            self.worst = later.worst;
        }
        self
    }

    fn in_class(class: &AnalyzedClass<'_>, selector: Option<&Selector>) -> Option<Self> {
        let name = class.class.name();
        let fit = |CheckedMethod { report, .. }: &CheckedMethod<'_>| match selector {
            Some(selector) => selector.fit(&Names::new(&name, &report.name, &report.descriptor)),
            None => Some(Fit::Class),
        };
        let mut fitting: Vec<_> =
            class.methods.iter().filter_map(|method| Some((fit(method)?, method))).collect();
        fitting.sort_by_key(|&(fit, method)| {
            let worst = method.findings.first();
            (
                Reverse(fit),
                worst.is_none(),
                worst.map(|it| it.rank()),
                Reverse(method.report.cost()),
            )
        });
        let fit = fitting.first()?.0;
        fitting.retain(|&(other, _)| other == fit);
        let shown = fitting.iter().take(if selector.is_some() { CANDIDATES_SHOWN } else { 1 });
        let candidates: Vec<_> = shown.map(|&(_, method)| method).map(class.recorder()).collect();
        Some(Self {
            fit,
            count: fitting.len(),
            worst: Selected {
                record: candidates.first()?.clone(),
                report: fitting.first()?.1.report.clone(),
                findings: fitting.first()?.1.findings.clone(),
                origin: class.origin.clone(),
                bytes: class.bytes.to_vec(),
            },
            candidates,
        })
    }
}

/// The name in `class` that is most like the selector, with its likeness and its cost. Of two names
/// that are equally like it, the costlier wins.
fn nearest(class: &AnalyzedClass<'_>, selector: &Selector) -> Option<((f64, u64), String)> {
    let name = class.class.name();
    let scored = class.methods.iter().map(|CheckedMethod { report, .. }| {
        let (likeness, is_class) =
            selector.likeness(&Names::new(&name, &report.name, &report.descriptor));
        ((likeness, report.cost()), (!is_class).then_some(report))
    });
    let (score, method) = scored.filter(|it| it.0.0 >= CLOSE_ENOUGH).reduce(higher)?;
    let (method, descriptor) = method.map_or(("", ""), |it| (&it.name, &it.descriptor));
    Some((score, names::method(&name, method, descriptor)))
}

fn higher<Score: PartialOrd, T>(first: (Score, T), second: (Score, T)) -> (Score, T) {
    if second.0 > first.0 { second } else { first }
}

impl Batch {
    /// The method that `selector` names. Without one, or with a class's name, the one with the
    /// most severe finding, or else the costliest. The batch has one path, which may lead into an
    /// archive as origins do.
    ///
    /// Of several matches, one that is flagged when none of the others is must be the one meant:
    /// `Router.route` is also the name of a forwarder that scalac writes.
    pub fn select(
        &self,
        selector: Option<&Selector>,
        console: &mut Console,
    ) -> Result<Selected, NoSelection> {
        let (mut best, mut suggestion) = (None::<Matches>, None);
        let mut batch = self.clone();
        let origin = self.inputs.arguments.first().and_then(|path| path.to_str());
        let inside = origin.and_then(|origin| Some((outer_archive(origin)?, origin)));
        if let Some((archive, _)) = inside {
            batch.inputs.arguments = vec![archive.to_owned()];
        }
        batch.run(
            console,
            |_| true,
            |class| {
                let is_wanted = inside.is_none_or(|(_, place)| is_within(class.origin, place));
                let found = is_wanted.then(|| Matches::in_class(&class, selector)).flatten();
                let missed = selector.filter(|_| is_wanted && found.is_none());
                (found, missed.and_then(|selector| nearest(&class, selector)))
            },
            |(found, near)| {
                suggestion = suggestion.take().into_iter().chain(near).reduce(higher);
                best = best.take().into_iter().chain(found).reduce(Matches::merged);
            },
        );
        let text = selector.map_or("", |selector| &selector.text);
        let Some(Matches { fit, count, candidates, mut worst }) = best else {
            let message = match (selector, suggestion) {
                (None, _) => "no method with code was found".into(),
                (_, Some((_, it))) => format!("no method matches `{text}`; did you mean `{it}`?"),
                _ => format!("no method matches `{text}`; `jvmframes analyze` lists the methods"),
            };
            return Err(NoSelection { message, candidates: Vec::new() });
        };
        let has_warning = !worst.record.findings.is_empty();
        let is_flagged =
            |it: &&Record| !it.findings.is_empty() || !has_warning && !it.notes.is_empty();
        let flagged = candidates.iter().filter(is_flagged).count();
        if count == 1 || flagged == 1 || matches!(fit, Fit::Class | Fit::ClassIgnoringCase) {
            if !worst.record.is_exact() {
                worst.measure_alone(&self.policy);
            }
            return Ok(worst);
        }
        let advice = "give one of these names, or one of these paths";
        Err(NoSelection {
            message: format!("`{text}` matches {count} methods; {advice}"),
            candidates,
        })
    }
}
