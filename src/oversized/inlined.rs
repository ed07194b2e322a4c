//! The bytes of each function that kotlinc has inlined. It marks each copy of a function, and of a lambda
//! that was passed to one, with a variable for debuggers.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::profile::Site;
use crate::classfile::pool;
use crate::code::{Code, Constants, Resolved};

/// No source nests so deeply, and the bound keeps the work linear.
const MAX_DEPTH: usize = 256;

/// A function whose code has been copied into a method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlineFunction {
    /// Its simple name, which all its overloads share.
    pub name: String,
    /// How often it was copied.
    pub copies: u32,
    /// The bytes of all copies, with what they inline in turn but without the caller's lambdas.
    pub bytes: u32,
    /// Whether the method's own source calls it. If not, another inline function does.
    pub is_called_directly: bool,
}

struct Marker {
    positions: Range<usize>,
    slot: u16,
    /// `None` for a lambda.
    function: Option<String>,
}

/// Sorted so that each comes before those within it.
pub(super) struct Markers(Vec<Marker>);

impl Markers {
    pub fn of(code: &Code, resolved: &Resolved, constants: &Constants<'_>) -> Self {
        let markers = code.variables.iter().filter_map(|variable| {
            let name = constants.utf8(variable.name)?;
            let function = name.strip_prefix(b"$i$f$");
            // Newer releases can add the number of a scope after a backslash.
            let function = function.and_then(|it| it.split(|&byte| byte == b'\\').next());
            let [start, end] = [variable.scope.start, variable.scope.end]
                .map(|label| resolved.checked_position(label).ok());
            (function.is_some() || name.starts_with(b"$i$a$")).then_some(Marker {
                positions: start?..end?,
                slot: variable.scope.slot,
                function: function.map(|it| pool::text(it).into_owned()),
            })
        });
        let mut markers = Vec::from_iter(markers);
        markers.sort_by_key(|it| (it.positions.start, Reverse(it.positions.end), it.slot));
        Self(markers)
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|marker| marker.positions.clone())
    }

    pub fn weigh(&self, code: &Code, sites: &[Site]) -> Vec<InlineFunction> {
        // A lambda is the caller's if it has lines of the caller's own.
        let mut is_callers = vec![false; self.0.len()];
        self.sweep(sites, |site, open| {
            open.last().inspect(|&&innermost| is_callers[innermost] |= !site.is_inlined);
        });
        let mut functions = BTreeMap::<&str, (u32, u32, bool)>::new();
        self.sweep(sites, |site, open| {
            let is_foreign = |&&it: &&usize| self.0[it].function.is_some() || !is_callers[it];
            let within = open.iter().rev().take_while(is_foreign);
            let mut names = Vec::from_iter(within.filter_map(|&it| self.0[it].function.as_deref()));
            names.last().inspect(|outermost| functions.entry(outermost).or_default().2 = true);
            names.sort_unstable();
            names.dedup();
            names.into_iter().for_each(|name| functions.entry(name).or_default().1 += site.bytes);
        });
        // A `finally` or a suspension divides a copy's range, but only its beginning follows a store.
        for marker in &self.0 {
            let before = sites.partition_point(|site| site.position < marker.positions.start);
            let store = before
                .checked_sub(1)
                .and_then(|it| code.elements[sites[it].position].instruction());
            if let Some(totals) = marker.function.as_deref().and_then(|it| functions.get_mut(it)) {
                let slots = store.and_then(|it| it.slots());
                totals.0 += u32::from(slots.is_some_and(|it| it.start == marker.slot.into()));
            }
        }
        let mut functions = Vec::from_iter(functions.into_iter().map(|(name, totals)| {
            let (copies, bytes, is_called_directly) = totals;
            InlineFunction { name: name.to_owned(), copies, bytes, is_called_directly }
        }));
        functions.sort_by_key(|function| Reverse(function.bytes));
        functions
    }

    /// Shows each instruction with the markers around it, the outermost first.
    fn sweep(&self, sites: &[Site], mut visit: impl FnMut(&Site, &[usize])) {
        let (mut open, mut waiting) = (Vec::<usize>::new(), (0..self.0.len()).peekable());
        for site in sites {
            while let Some(next) =
                waiting.next_if(|&it| self.0[it].positions.start <= site.position)
            {
                open.extend((open.len() < MAX_DEPTH).then_some(next));
            }
            open.retain(|&it| self.0[it].positions.end > site.position);
            visit(site, &open);
        }
    }
}
