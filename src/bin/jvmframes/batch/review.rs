//! Makes `check` the judge of `fix`: it chooses the methods, and vets each rewritten class.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use jvmframes::check::{CheckedMethod, Finding, Level, Rule};
use jvmframes::diagnose::Cause;
use jvmframes::tools::{MethodRef, Tool};
use jvmframes::{AsmVersion, Class, Interest, Judge, Method, Review};

use crate::policy::{Policy, PolicyChecker};

/// Which methods are tried.
#[derive(Debug, Clone, Copy)]
pub enum Scope {
    Flagged,
    /// Those that cost at least this, flagged or not.
    From(u64),
}

/// A finding's method, rule and tool, which stay the same through a rewrite.
type Key = (Option<MethodRef>, &'static str, Option<Tool>);

fn key(finding: &Finding, rule: Rule) -> Key {
    (finding.method.clone(), rule.name(), finding.verdict.as_ref().map(|it| it.tool))
}

/// What `check` finds in one version of a class.
#[derive(Default)]
struct Findings {
    /// By the method's position. One about the whole class is with its longest method.
    by_method: HashMap<usize, Vec<Finding>>,
    by_key: HashMap<Key, Finding>,
}

impl Findings {
    fn new(checked: Vec<CheckedMethod<'_>>) -> Self {
        let all = checked.iter().flat_map(|method| &method.findings);
        let by_key = all.map(|finding| (key(finding, finding.rule), finding.clone())).collect();
        let by_method = checked.into_iter().map(|it| (it.index, it.findings)).collect();
        Self { by_method, by_key }
    }

    fn of(&self, method: usize) -> impl Iterator<Item = &Finding> {
        self.by_method.get(&method).into_iter().flatten()
    }

    /// The finding of `rule` on the same method and tool as `other`.
    fn like(&self, other: &Finding, rule: Rule) -> Option<&Finding> {
        self.by_key.get(&key(other, rule))
    }
}

/// The [`Judge`] of one class.
pub struct Reviewer<'a, 's> {
    checker: &'a mut PolicyChecker<'s>,
    /// Whether any tools are named for this class.
    has_tools: bool,
    /// By method.
    interests: Vec<Interest>,
    before: Findings,
    /// In the class that was last reviewed.
    after: Findings,
    /// In that class, the positions of the parts of each method that was split.
    parts: BTreeMap<usize, Range<usize>>,
    /// The methods with which a finding about the whole class is listed. No rewrite is tried for it.
    pub class_holders: Vec<usize>,
    /// Whether the filter took any method.
    pub took_any: bool,
}

impl<'a, 's> Reviewer<'a, 's> {
    pub fn new(checker: &'a mut PolicyChecker<'s>, scope: Scope, class: &Class<'_>) -> Self {
        let mut took_any = false;
        let checked = checker.check(class, |_| {
            took_any = true;
            false
        });
        let (name, policy, filter) = (class.name(), checker.policy, &checker.policy.filter);
        let has_tools = !policy.settings.tools.is_empty() || policy.is_compiled(class);
        let unflagged = |method: Method<'_>| match scope {
            Scope::From(_) if filter.takes_all() || filter.takes(&name, &method.name()) => {
                Interest::IfCostly
            }
            _ => Interest::None,
        };
        let mut interests: Vec<_> = class.methods().map(unflagged).collect();
        let mut class_holders = Vec::new();
        for CheckedMethod { index, report, findings, .. } in &checked {
            let is_too_cheap =
                matches!(scope, Scope::From(least) if report.cost() < least && report.is_exact());
            let (flags, of_class): (Vec<_>, Vec<_>) = (findings.iter())
                .filter(|it| is_flag(it, policy) && !is_too_cheap)
                .partition(|it| it.method.is_some());
            class_holders.extend((!of_class.is_empty()).then_some(*index));
            if !flags.is_empty() {
                interests[*index] = match flags.iter().all(|flag| is_about_length(flag)) {
                    true => Interest::TooLong,
                    false => Interest::Flagged(flags.into_iter().filter_map(release).collect()),
                };
            }
        }
        let (before, after) = (Findings::new(checked), Findings::default());
        let parts = BTreeMap::new();
        Self { checker, has_tools, interests, before, after, parts, class_holders, took_any }
    }

    /// Whether the filter takes the method.
    pub fn takes(&self, method: &Method<'_>) -> bool {
        let filter = &self.checker.policy.filter;
        filter.takes_all() || filter.takes(&method.class().name(), &method.name())
    }

    /// Reviews a class in which some methods have these parts, whose findings count as theirs.
    pub fn look_at(&mut self, class: &Class<'_>, parts: BTreeMap<usize, Range<usize>>) {
        self.after = Findings::new(self.checker.check(class, |_| false));
        self.parts = parts;
    }

    /// A finding that a split of the method has brought to its class, or made worse for the method itself.
    pub fn harm(&self, method: usize) -> Option<&Finding> {
        let of_class = self
            .after
            .by_key
            .values()
            .filter(|new| new.method.is_none() && self.before.like(new, new.rule).is_none());
        let own = self.after.of(method).filter(|new| new.method.is_some());
        own.chain(of_class)
            .filter(|new| self.is_worse(new))
            .min_by_key(|new| (new.rank(), &new.message))
    }

    /// What flagged the method before any rewrite.
    pub fn flags(&self, method: usize) -> impl Iterator<Item = &Finding> {
        self.before.of(method).filter(|finding| is_flag(finding, self.checker.policy))
    }

    /// The method's findings that the class last reviewed has neither for it nor for its parts. A
    /// flag is also gone if only a note is left of it.
    pub fn gone(&self, method: usize) -> impl Iterator<Item = &Finding> {
        let (policy, parts) = (self.checker.policy, self.parts.get(&method));
        self.before.of(method).filter(move |old| {
            let of_parts = parts.cloned().unwrap_or_default().flat_map(|part| self.after.of(part));
            let tool = |finding: &Finding| finding.verdict.as_ref().map(|it| it.tool);
            let of_parts = of_parts.filter(|new| new.rule == old.rule && tool(new) == tool(old));
            let mut alike = self.after.like(old, old.rule).into_iter().chain(of_parts);
            alike.all(|new| is_flag(old, policy) && !is_flag(new, policy))
        })
    }

    /// Whether a finding makes `fix` try a method.
    pub fn is_flag(&self, finding: &Finding) -> bool {
        is_flag(finding, self.checker.policy)
    }

    /// The findings of each method that has some, none of which is a flag. They are those of the class
    /// last reviewed if it `is_changed`.
    pub fn notes(&self, is_changed: bool) -> impl Iterator<Item = &Vec<Finding>> {
        let methods = if is_changed { &self.after } else { &self.before }.by_method.values();
        methods.filter(|all| !all.is_empty() && !all.iter().any(|it| self.is_flag(it)))
    }

    /// What flags the method in the class last reviewed.
    pub fn remaining(&self, method: usize) -> impl Iterator<Item = &Finding> {
        // A finding about the whole class goes with its longest method, which may now be another.
        // So the old findings are looked up by their keys, and not by this method's position.
        let is_new = |new: &&Finding| {
            is_flag(new, self.checker.policy)
                && self.can_be_met(new)
                && !self
                    .before
                    .like(new, new.rule)
                    .is_some_and(|old| is_flag(old, self.checker.policy))
        };
        let kept = self.flags(method).filter_map(|old| self.successor(old));
        let parts = self.parts.get(&method).cloned().unwrap_or_default();
        let own = [method].into_iter().chain(parts).flat_map(|index| self.after.of(index));
        kept.chain(own.filter(is_new))
    }

    fn successor(&self, old: &Finding) -> Option<&Finding> {
        self.after.like(old, old.rule).filter(|new| is_flag(new, self.checker.policy))
    }

    /// No compiler meets a rewritten class, so one only counts if the user has named it.
    fn can_be_met(&self, new: &Finding) -> bool {
        let is_a_compilers = new.verdict.as_ref().is_some_and(|it| it.tool.is_compiler());
        !is_a_compilers || self.has_tools
    }

    fn is_worse(&self, new: &Finding) -> bool {
        match self.before.like(new, new.rule) {
            _ if !self.can_be_met(new) => false,
            // A lower bound says nothing about growth.
            Some(old) if !old.exact => false,
            Some(old) => {
                let is_a_tools = new.verdict.is_some() || new.rule == Rule::ASM_LIMITS;
                new.level > old.level
                    || (is_a_tools && new.level >= Level::Warning && new.value > old.value)
            }
            None if new.rule == Rule::JIT_SIZE => true,
            None => {
                // A tool that failed, or may have, is no worse off for getting through slowly.
                let had = |rule| self.before.like(new, rule).is_some();
                is_flag(new, self.checker.policy)
                    && !had(Rule::TOOL_FAILURE)
                    && !had(Rule::OUT_OF_BUDGET)
            }
        }
    }
}

impl Judge for Reviewer<'_, '_> {
    fn interest(&mut self, method: usize) -> Interest {
        self.interests[method].clone()
    }

    fn review(&mut self, class: &Class<'_>, rewritten: &[usize]) -> Vec<Review> {
        self.look_at(class, BTreeMap::new());
        let mut holders: Vec<_> = self.after.by_method.keys().copied().collect();
        holders.sort_unstable();
        // Harm to the class or to an untouched method cannot be traced to one rewrite.
        let shared_harm = holders.iter().find_map(|method| {
            let is_own =
                |it: &Finding| it.method.is_some() && rewritten.binary_search(method).is_ok();
            self.after.of(*method).find(|new| !is_own(new) && self.is_worse(new))
        });
        let review = |&method: &usize| {
            let remaining: Vec<_> = self.remaining(method).collect();
            match self.after.of(method).find(|new| self.is_worse(new)).or(shared_harm) {
                Some(harm) => Review::Worse(format!("after it {}", harm.message)),
                None if remaining.is_empty() => Review::Clear,
                None if remaining.into_iter().all(is_about_length) => Review::StillTooLong,
                None => Review::StillFlagged,
            }
        };
        rewritten.iter().map(review).collect()
    }
}

/// Warnings and errors flag a method, and so do notes if they fail `check`.
fn is_flag(finding: &Finding, policy: &Policy) -> bool {
    finding.level >= Level::Warning || policy.fail_on.covers(finding.level)
}

fn is_about_length(finding: &Finding) -> bool {
    finding.cause() == Cause::Length
}

/// The release of ASM that a finding is about, unless it is the one replayed.
fn release(finding: &Finding) -> Option<AsmVersion> {
    let of_limits = (finding.rule == Rule::ASM_LIMITS).then_some(AsmVersion::NEWEST);
    finding.verdict.as_ref().map(|verdict| verdict.tool.asm()).or(of_limits)
}
