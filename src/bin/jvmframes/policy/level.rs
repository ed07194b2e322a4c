//! How much a finding matters, and which findings fail a check.

use super::keyword::keywords;

keywords! {
    /// How much a finding matters, least first.
    Level, "level" {
        /// The rule is not applied.
        Off = "off",
        /// Worth knowing.
        Note = "note",
        /// Worth correcting.
        Warning = "warning",
        /// Fails the check by default.
        Error = "error",
    }
}

keywords! {
    /// The lowest level that fails a check.
    FailOn, "level" {
        /// Every finding fails.
        Note = "note",
        /// Warnings and errors fail.
        Warning = "warning",
        /// Errors fail.
        Error = "error",
        /// Nothing fails.
        Never = "never",
    }
}

impl FailOn {
    pub(super) fn covers(self, level: Level) -> bool {
        match self {
            Self::Note => level >= Level::Note,
            Self::Warning => level >= Level::Warning,
            Self::Error => level >= Level::Error,
            Self::Never => false,
        }
    }
}
