//! Tells carriers from the original's own arrays.
//!
//! An array is taken for the original's if the original is about to make one just like it. That is wrong
//! where a carrier is made first and the original's array straight after, so the proof fails, and
//! starts again with another guess. No guess can make it accept a wrong split: a carrier that reaches an
//! instruction with an effect equals no value of the original's.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::routine::Site;
use super::values::Value;
use crate::classfile::Kind;

/// The kind of an array's cells, and its length.
type ArrayShape = (Kind, Value);

#[derive(Debug, Default)]
pub(super) struct Guesses {
    /// These make carriers, whatever the original does next.
    carriers: FxHashSet<Site>,
    /// The arrays that were taken for the original's since its last effect of another kind.
    recent: FxHashMap<ArrayShape, Vec<Site>>,
    /// Those that a carrier of the same shape followed, each with the first of its run.
    doubtful: IndexMap<Site, Site, FxBuildHasher>,
}

impl Guesses {
    pub fn is_carrier(&mut self, site: Site, shape: ArrayShape, is_awaited: bool) -> bool {
        if self.carriers.contains(&site) {
            return true;
        }
        if !is_awaited && let Some(run) = self.recent.remove(&shape) {
            self.doubtful.extend(run.iter().map(|&site| (site, run[0])));
        }
        !is_awaited
    }

    /// Notes that the array made at `site` was matched with the original's.
    pub fn extend_run(&mut self, site: Site, shape: ArrayShape) {
        self.recent.entry(shape).or_default().push(site);
    }

    pub fn end_run(&mut self) {
        if !self.recent.is_empty() {
            self.recent = FxHashMap::default();
        }
    }

    /// Changes one guess after a failure in which arrays of these origins took part. False if no
    /// guess is in doubt.
    pub fn revise(&mut self, origins: &[Site]) -> bool {
        let doubtful = std::mem::take(&mut self.doubtful);
        let involved = origins.iter().find_map(|origin| doubtful.get(origin));
        self.end_run();
        involved.or(doubtful.values().next_back()).is_some_and(|&site| self.carriers.insert(site))
    }
}
