//! A tool as users name it, in a flag or in the configuration.

use std::str::FromStr;

use jvmframes::tools::{Tool, UnknownTool};

use super::keyword::unknown;

#[derive(Debug, Clone)]
pub struct ToolChoice {
    pub tool: Tool,
    text: String,
}

impl FromStr for ToolChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse() {
            Ok(tool) => Ok(Self { tool, text: text.trim().to_owned() }),
            Err(UnknownTool::Name(name)) => {
                Err(unknown("tool", &name, &Vec::from_iter(Tool::all().map(|it| it.to_string()))))
            }
            Err(other) => Err(other.to_string()),
        }
    }
}

impl ToolChoice {
    /// The version as it was written.
    pub fn version(&self) -> Option<&str> {
        Some(self.text.split_once('@')?.1)
    }

    /// What to tell the user, if another version is predicted than the one named.
    pub fn substitution(&self) -> Option<String> {
        let Self { tool, text } = self;
        (*text != tool.to_string()).then(|| {
            format!("{text} is not a version that jvmframes knows; predicting the nearest, {tool}")
        })
    }
}
