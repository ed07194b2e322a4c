//! Why control passes along an edge.

use std::fmt;

use super::blocks::Blocks;
use super::graph::{Edge, NodeId};
use crate::classfile::{Action, Body, InsnId};

/// The way in which control passes from one block to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transition {
    /// To the next instruction: also a conditional jump that is not taken, or the return from a `jsr`.
    FallThrough,
    /// A conditional jump that is taken.
    Branch,
    /// A `goto`, or a `jsr` to its subroutine.
    Jump,
    /// The case of a switch for this value.
    Case(i32),
    /// The default of a switch.
    Default,
    /// To the handler of this entry of the exception table.
    Exception(u16),
}

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FallThrough => f.write_str("fall-through"),
            Self::Branch => f.write_str("branch"),
            Self::Jump => f.write_str("jump"),
            Self::Case(key) => write!(f, "case {key}"),
            Self::Default => f.write_str("default"),
            Self::Exception(entry) => write!(f, "exception {entry}"),
        }
    }
}

impl Blocks {
    /// The last instruction of a block that is not empty.
    pub fn last(&self, block: NodeId) -> InsnId {
        InsnId(self.range(block).end.0 - 1)
    }

    /// The edges that leave one of the [basic](Self::basic) blocks.
    pub fn transitions(
        &self,
        body: &Body,
        block: NodeId,
    ) -> impl Iterator<Item = (Edge, Transition)> {
        let last = self.last(block);
        let action = body[last].action;
        let has_next =
            last.next() < body.end() && (action.falls_through() || action == Action::Jsr);
        let cases =
            if action == Action::Switch { body.switch_targets(&body[last]).len() - 1 } else { 0 };
        self.graph.successors(block).iter().enumerate().map(move |(position, &edge)| {
            let transition = match (edge.handler, action) {
                (Some(entry), _) => Transition::Exception(entry),
                _ if has_next && position == 0 => Transition::FallThrough,
                (_, Action::Branch) => Transition::Branch,
                (_, Action::Switch) if position == cases => Transition::Default,
                (_, Action::Switch) => {
                    Transition::Case(body.switch_key(last, cases - 1 - position))
                }
                _ => Transition::Jump,
            };
            (edge, transition)
        })
    }
}
