//! The list of the tools, and how users name one.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::compiler::Compiler;
use super::definition::{Definition, Role};
use super::release::Release;
use super::{
    groovyc, jacoco, kotlinc, kover, pit, probed, scalac, scalac_inline, scalac_opt, shade, shadow,
};
use crate::asm::encoding::write_with_new_pool;
use crate::asm::{AsmVersion, ClassSizes, Options};
use crate::classfile::{Class, Error};
use crate::dataflow::Budget;

/// In the order in which they are listed and asked.
const DEFINITIONS: &[&Definition] = &[
    &scalac::DEFINITION,
    &scalac_opt::DEFINITION,
    &scalac_inline::DEFINITION,
    &kotlinc::DEFINITION,
    &groovyc::DEFINITION,
    &jacoco::DEFINITION,
    &pit::DEFINITION,
    &kover::DEFINITION,
    &shade::DEFINITION,
    &shadow::DEFINITION,
];

/// `2.13` gives 2, 13 and 0, and a suffix such as `-RC1` is dropped.
fn numbers(version: &str) -> Option<[u32; 3]> {
    let mut numbers = [0; 3];
    let parts = version.split(['-', '+']).next()?.split('.');
    for (number, part) in numbers.iter_mut().zip(parts) {
        *number = part.parse().ok()?;
    }
    Some(numbers)
}

/// A tool that runs ASM, in one release or in the newest that suits each class. Parse one from
/// `NAME` or `NAME@VERSION`; a version that is not known gives the known one that is most like it.
#[derive(Clone, Copy)]
pub struct Tool {
    pub(super) definition: &'static Definition,
    pub(super) release: Option<&'static Release>,
    /// The version that was asked for, if `release` is another.
    pub(super) asked: Option<[u32; 3]>,
}

impl Tool {
    /// Every tool, without a version.
    pub fn all() -> impl Iterator<Item = Self> {
        DEFINITIONS.iter().map(|&definition| Self { definition, release: None, asked: None })
    }

    /// The name to parse, such as `scalac-opt`.
    pub fn name(self) -> &'static str {
        self.definition.name
    }

    /// The name for a sentence, such as `scalac -opt`.
    pub fn title(self) -> &'static str {
        self.definition.title
    }

    /// What the tool runs, in one line.
    pub fn summary(self) -> &'static str {
        self.definition.summary
    }

    /// Whether it starts from source, and so never meets a class that was rewritten.
    pub fn is_compiler(self) -> bool {
        !matches!(self.definition.role, Role::PostProcessor)
    }

    /// Whether it is the compiler of the class's language, or an option of that compiler. That goes
    /// by the name of the source file, or else by the mark that the compiler leaves.
    pub fn has_compiled(self, class: &Class<'_>) -> bool {
        let (Role::Compiler(own) | Role::CompilerOption(own)) = self.definition.role else {
            return false;
        };
        match class.source_file {
            Some(file) => own.iter().any(|compiler| compiler.compiles(file)),
            None => Compiler::of(class).is_some_and(|compiler| own.contains(&compiler)),
        }
    }

    /// Whether it copies methods into their callers. Its verdicts then depend on
    /// [other classes](super::Predictor::inlining_from), so it is only asked when it is named.
    pub fn inlines(self) -> bool {
        self.name() == scalac_inline::DEFINITION.name
    }

    /// Whether it is asked about a class when no tool is named.
    pub fn is_predicted_by_default(self) -> bool {
        // Shadow would only say again what shade says.
        !self.inlines() && self.name() != shadow::DEFINITION.name
    }

    /// Whether it is `other` with more options, and so meets every harm that `other` meets.
    pub fn includes(self, other: Self) -> bool {
        let modes = [&scalac::DEFINITION, &scalac_opt::DEFINITION, &scalac_inline::DEFINITION];
        let position = |tool: Self| modes.iter().position(|mode| mode.name == tool.name());
        position(other).is_some() && position(self) > position(other)
    }

    /// The version that it was parsed from, if that is not known and [`Self::version`] is another.
    pub fn stands_in_for(self) -> Option<String> {
        self.asked.map(|[major, minor, patch]| format!("{major}.{minor}.{patch}"))
    }

    /// This tool in the version of `other`, if it has that release too.
    #[must_use]
    pub fn in_version_of(self, other: Self) -> Self {
        let same = self.releases().find(|release| release.version() == other.version());
        same.map_or(self, |same| Self { asked: other.asked, ..same })
    }

    pub(super) fn is_newer_than_known(self) -> bool {
        self.asked > self.definition.releases.last().map(Release::numbers)
    }

    /// Whether it is an agent, which instruments the classes of libraries too as a JVM loads them.
    pub fn is_agent(self) -> bool {
        [jacoco::DEFINITION.name, kover::DEFINITION.name].contains(&self.name())
    }

    /// The release, if one was chosen.
    pub fn version(self) -> Option<&'static str> {
        self.release.map(|release| release.version)
    }

    /// The release of ASM that it carries; without a version, that of its newest release.
    pub fn asm(self) -> AsmVersion {
        self.release.or(self.definition.releases.last()).map_or_else(Default::default, |it| it.asm)
    }

    /// This tool in each release that is known, oldest first.
    pub fn releases(self) -> impl DoubleEndedIterator<Item = Self> {
        self.definition.releases.iter().map(move |release| Self {
            release: Some(release),
            asked: None,
            ..self
        })
    }

    /// The length of each method and of the constant pool after a coverage tool or shading, and so how
    /// much room is left. `None` for a compiler. For all but JaCoCo, the count of constants is a lower
    /// bound. For Kover, a length can be too high, as it gives some generated code no probes.
    ///
    /// ```
    /// use jvmframes::{Budget, Class, tools::Tool};
    ///
    /// let bytes = std::fs::read("classfiles/java/demo/GuardChain.class")?;
    /// let jacoco: Tool = "jacoco".parse()?;
    /// let written = jacoco.predict_sizes(&Class::parse(&bytes)?, Budget::default()).unwrap()?;
    /// assert_eq!(written.methods[1].bytes, 26_304);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a method's code is invalid, or the budget runs out.
    pub fn predict_sizes(
        self,
        class: &Class<'_>,
        budget: Budget,
    ) -> Option<Result<ClassSizes, Error>> {
        let release = self.release_for(None)?;
        let options = Options { asm: release.asm, budget, ..Options::default() };
        match self.name() {
            name if name == jacoco::DEFINITION.name => Some(jacoco::write(class, release, options)),
            name if name == shade::DEFINITION.name || name == shadow::DEFINITION.name => {
                Some(write_with_new_pool(class, options))
            }
            name if name == pit::DEFINITION.name => {
                Some(probed::write::<pit::Blocks>(class, options))
            }
            name if name == kover::DEFINITION.name => {
                Some(probed::write::<kover::LinesAndBranches>(class, options))
            }
            _ => None,
        }
    }

    /// The release to predict for a class of `compiler`.
    pub(super) fn release_for(self, compiler: Option<Compiler>) -> Option<&'static Release> {
        let releases = self.definition.releases;
        // Scala 2 and 3 are one tool, but neither makes the classes of the other.
        let scala_2 = || releases.iter().rfind(|release| release.numbers()[0] == 2);
        let is_scala_2 =
            compiler == Some(Compiler::Scala2) && self.definition.role != Role::PostProcessor;
        self.release.or_else(|| is_scala_2.then(scala_2)?).or(releases.last())
    }

    /// `2.13` stands for the newest of its series. A compiler has several series at a time, so it
    /// gets the closest within its series, or else the closest of the closest series. Any other tool
    /// lists each release that changed anything, so it gets the last one up to the version.
    fn nearest(self, version: &str) -> Option<Self> {
        let mut wanted = numbers(version)?;
        wanted.iter_mut().skip(version.split('.').count()).for_each(|number| *number = u32::MAX);
        let distance = |release: &&Release| {
            let found = release.numbers();
            let first = (0..3).find(|&index| found[index] != wanted[index]).unwrap_or(2);
            // In another series, go to the end that faces the wanted one.
            let end = if found[first] < wanted[first] { u32::MAX } else { 0 };
            [0, 1, 2]
                .map(|index| found[index].abs_diff(if index > first { end } else { wanted[index] }))
        };
        let releases = self.definition.releases;
        let release = match self.is_compiler() {
            true => releases.iter().min_by_key(distance)?,
            false => releases.iter().rfind(|it| it.numbers() <= wanted).or(releases.first())?,
        };
        let is_other = wanted != release.numbers() && !wanted.contains(&u32::MAX);
        Some(Self { release: Some(release), asked: is_other.then_some(wanted), ..self })
    }
}

impl FromStr for Tool {
    type Err = UnknownTool;

    fn from_str(text: &str) -> Result<Self, UnknownTool> {
        let (name, version) = text.split_once('@').map_or((text, None), |it| (it.0, Some(it.1)));
        let tool = Self::all().find(|tool| tool.name() == name);
        let tool = tool.ok_or_else(|| UnknownTool::Name(name.to_owned()))?;
        version.map_or(Ok(tool), |version| {
            tool.nearest(version).ok_or_else(|| UnknownTool::Version(version.to_owned()))
        })
    }
}

/// The text does not name a [`Tool`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnknownTool {
    /// No tool has this name.
    #[error("unknown tool `{0}`")]
    Name(String),
    /// What follows the `@` is not numbers with dots.
    #[error("`{0}` is not a version such as 2.13.16")]
    Version(String),
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.version() {
            Some(version) => f.pad(&format!("{}@{version}", self.name())),
            None => f.pad(self.name()),
        }
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        (self.name(), self.version()) == (other.name(), other.version())
    }
}

impl Eq for Tool {}

impl Hash for Tool {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name(), self.version()).hash(state);
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Tool {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_is_in_order_carries_a_known_asm_and_parses_to_itself() {
        for tool in Tool::all() {
            assert!(tool.definition.releases.is_sorted_by(|a, b| a.numbers() < b.numbers()));
            for release in tool.releases() {
                assert_eq!(release.asm().to_string().parse(), Ok(release.asm()));
                assert_eq!(release.to_string().parse(), Ok(release));
            }
        }
    }

    #[test]
    fn an_unlisted_version_gets_the_nearest_of_its_series() {
        const ASM: (u8, u8, u8) = (9, 4, 0);
        const RELEASES: &[Release] = &[
            Release::new("2.12.9", ASM),
            Release::new("2.12.21", ASM),
            Release::new("2.13.3", ASM),
            Release::new("3.3.0", ASM),
        ];
        const DEFINITION: Definition = Definition { releases: RELEASES, ..*DEFINITIONS[0] };
        let nearest = |text| {
            Tool { definition: &DEFINITION, release: None, asked: None }.nearest(text)?.version()
        };
        for (wanted, found) in [
            ("2.12.10", "2.12.9"),
            ("2.12.99", "2.12.21"),
            ("2.12", "2.12.21"),
            ("2.11.12", "2.12.9"),
            ("2.13.0-M5", "2.13.3"),
            ("2", "2.13.3"),
            ("4.0.0", "3.3.0"),
        ] {
            assert_eq!(nearest(wanted), Some(found), "{wanted}");
        }
        assert_eq!(nearest("latest"), None);
    }
}
