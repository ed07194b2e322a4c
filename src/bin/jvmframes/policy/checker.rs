//! Runs the library's check under a [`Policy`]. Every command's findings come from here.

use std::cell::LazyCell;

use jvmframes::check::{CheckedMethod, Checker, Finding, Screening};
use jvmframes::{Class, Method, MethodReport};

use super::cure;
use super::settings::Policy;

/// It keeps its buffers, so use one for many classes, and one on each thread.
pub struct PolicyChecker<'p> {
    pub policy: &'p Policy,
    screening: Screening,
    /// For the classes that the build's compilers did not make, and for those that they did.
    checkers: [Option<Checker>; 2],
}

impl<'p> PolicyChecker<'p> {
    pub fn new(policy: &'p Policy, screening: Screening) -> Self {
        Self { policy, screening, checkers: [None, None] }
    }

    /// As [`Checker::check_methods`], for the methods that the filter takes.
    pub fn check<'a>(
        &mut self,
        class: &'a Class<'a>,
        is_wanted: impl FnMut(Option<&MethodReport>) -> bool,
    ) -> Vec<CheckedMethod<'a>> {
        let (name, filter) = (LazyCell::new(|| class.name()), &self.policy.filter);
        let is_taken =
            |method: &Method<'_>| filter.takes_all() || filter.takes(&name, &method.name());
        self.check_where(class, is_taken, is_wanted)
    }

    /// The same, with `is_taken` in place of the filter.
    pub fn check_where<'a>(
        &mut self,
        class: &'a Class<'a>,
        is_taken: impl Fn(&Method<'a>) -> bool,
        is_wanted: impl FnMut(Option<&MethodReport>) -> bool,
    ) -> Vec<CheckedMethod<'a>> {
        let (policy, screening) = (self.policy, self.screening);
        let mut methods =
            self.checker_for(class).check_methods(class, screening, is_taken, is_wanted);
        for CheckedMethod { findings, report, .. } in &mut methods {
            findings.retain(|finding| {
                let name = class.name();
                !policy.is_skipped(&name, finding) && !policy.ignores(&name, finding)
            });
            let budget = policy.settings.options.budget;
            findings
                .iter_mut()
                .for_each(|it| cure::apply(&policy.cured, it, (class, report), budget));
            findings.sort_by_key(Finding::rank);
        }
        methods
    }

    /// As [`Checker::check_declarations`], for the methods that the filter takes.
    pub fn check_declarations(&mut self, class: &Class<'_>) -> Vec<Finding> {
        let policy = self.policy;
        let mut findings = self.checker_for(class).check_declarations(class);
        findings.retain(|finding| {
            let (class, method) = (class.name(), finding.method.as_ref());
            method.is_some_and(|method| policy.filter.takes(&class, &method.name))
                && !policy.ignores(&class, finding)
        });
        findings
    }

    fn checker_for(&mut self, class: &Class<'_>) -> &mut Checker {
        let (policy, is_compiled) = (self.policy, self.policy.is_compiled(class));
        self.checkers[usize::from(is_compiled)].get_or_insert_with(|| {
            let checker = Checker::new(policy.settings_for(is_compiled));
            match policy.callees.clone() {
                // scalac, too, copies nothing from a class that it cannot read.
                Some(callees) => checker.inlining_from(move |class| callees.read(class).ok()?),
                None => checker,
            }
        })
    }
}
