//! The replays of one class's methods, one at a time.

use super::{AsmVersion, ClassState, MethodReport, Options, Replayer};
use crate::classfile::{Class, Method};

/// Replays the methods of one class, which share its [`Budget`](crate::Budget). Made by
/// [`Replayer::open`].
#[derive(Debug)]
pub struct ClassReplay<'a, 'class> {
    replayer: &'a mut Replayer,
    state: ClassState<'class>,
    /// The prediction of ASM's limits has a budget of its own, so that it changes no count.
    limits_state: ClassState<'class>,
    limited: AsmVersion,
}

impl Replayer {
    /// Starts on a class, for a caller that looks at each method and keeps few reports.
    pub fn open<'class>(&mut self, class: &'class Class<'class>) -> ClassReplay<'_, 'class> {
        let options = self.options;
        let limited = if options.asm.has_limits() { options.asm } else { AsmVersion::NEWEST };
        ClassReplay {
            state: ClassState::new(class, options),
            limits_state: ClassState::new(class, Options { asm: limited, ..options }),
            limited,
            replayer: self,
        }
    }
}

impl<'class> ClassReplay<'_, 'class> {
    /// Measures a method of the class. The next call reuses the report's memory.
    pub fn measure(&mut self, method: Method<'class>) -> &MethodReport {
        let replayer = &mut *self.replayer;
        let mut report = replayer.count(method, method.code_attribute(), &mut self.state);
        if replayer.options.predict_limits && (report.analyzer.is_ok() || report.writer.is_ok()) {
            report.limits = replayer.predict_limits(method, self.limited, &mut self.limits_state);
        }
        if let Some(last) = replayer.last_report.take() {
            (report.name, report.descriptor) = (last.name, last.descriptor);
        }
        method.name().as_ref().clone_into(&mut report.name);
        method.descriptor().as_ref().clone_into(&mut report.descriptor);
        replayer.last_report.insert(report)
    }
}
