//! Turns a method's line numbers into lines of its source. Kotlin numbers inlined code past the end
//! of the file.

use std::collections::BTreeMap;
use std::ops::Range;

use jvmframes::SourceMap;

use super::event::Cost;
use super::findings::CostId;
use super::session::JvmId;

struct Numbers {
    ranges: Vec<Range<u32>>,
    await_source_map: bool,
}

#[derive(Default)]
pub struct Lines {
    numbers: BTreeMap<CostId, Numbers>,
    maps: BTreeMap<(JvmId, String), SourceMap>,
}

impl Lines {
    pub fn add_method(&mut self, id: CostId, ranges: Vec<Range<u32>>, await_source_map: bool) {
        if !ranges.is_empty() {
            self.numbers.insert(id, Numbers { ranges, await_source_map });
        }
    }

    pub fn add_map(&mut self, jvm: JvmId, class: String, text: &str) {
        self.maps.insert((jvm, class), SourceMap::parse(text));
    }

    /// Corrects the first and the last line. The last is unknown while the map is still to come.
    pub fn correct(&self, id: CostId, cost: &mut Cost) {
        let Some(numbers) = self.numbers.get(&id) else { return };
        match cost.class.clone().and_then(|class| self.maps.get(&(id.0, class))) {
            Some(map) => {
                let own_file = map.locate(1).file;
                let places = numbers.ranges.iter().cloned().flatten().map(|line| map.locate(line));
                let own: Vec<_> =
                    places.filter(|place| place.file == own_file).map(|place| place.line).collect();
                cost.first_line = own.iter().copied().min();
                cost.last_line = own.iter().copied().max();
            }
            None if numbers.await_source_map => cost.last_line = None,
            None => {}
        }
    }
}
