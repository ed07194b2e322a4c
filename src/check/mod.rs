//! Applies the rules of `jvmframes check` to a class. `docs/rules.md` explains each rule.
//!
//! ```
//! use jvmframes::check::{Checker, Level, Rule, Settings};
//!
//! let mut settings = Settings::default();
//! settings.tools.push("scalac@2.12.9".parse()?);
//! settings.set_level(Rule::JIT_SIZE, Level::Off);
//!
//! let bytes = std::fs::read("classfiles/router-2.12.9/demo/Router$.class")?;
//! let findings = Checker::new(settings).check(&jvmframes::Class::parse(&bytes)?);
//! assert_eq!((findings[0].rule, findings[0].level), (Rule::TOOL_STALL, Level::Error));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checker;
mod finding;
mod level;
mod observed;
mod rule;
mod rules;
mod settings;

pub use crate::asm::Screening;
pub use checker::{CheckedMethod, Checker};
pub use finding::Finding;
pub use level::{Level, Status};
pub use observed::Observation;
pub use rule::Rule;
pub use settings::{Limit, Settings};
