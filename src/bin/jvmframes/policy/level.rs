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
    pub fn covers(self, level: Level) -> bool {
        match self {
            Self::Note => level >= Level::Note,
            Self::Warning => level >= Level::Warning,
            Self::Error => level >= Level::Error,
            Self::Never => false,
        }
    }
}

keywords! {
    /// A method's verdict in one word: that of its gravest warning or error.
    Status, "status" {
        /// A tool throws.
        Fails = "fails",
        /// A tool takes seconds.
        Stalls = "stalls",
        /// ASM's two engines do, together.
        Explodes = "explodes",
        Costly = "costly",
        /// The replay did not get through it.
        Unknown = "unknown",
        Invalid = "invalid",
        Large = "large",
        Healthy = "healthy",
    }
}
