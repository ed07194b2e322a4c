//! How `LocalVariablesSorter` renumbers a method's locals, for a tool that adds one of its own.

use rustc_hash::FxHashMap;

use crate::classfile::{Body, InvalidCode};

/// The parameters keep their slots, and the tool's local follows them. Every other slot gets a new
/// place when it is first named, and a second one if it holds values of both one and two words.
#[derive(Debug)]
pub(crate) struct LocalsSorter {
    parameter_slots: u32,
    count: u32,
    places: FxHashMap<(u32, u8), u32>,
}

impl LocalsSorter {
    pub fn new(parameter_slots: usize) -> Self {
        let parameter_slots = parameter_slots as u32;
        Self { parameter_slots, count: parameter_slots + 1, places: FxHashMap::default() }
    }

    /// No method with so many locals has more afterwards.
    pub fn most_locals(before: u32) -> u32 {
        3 * before + 1
    }

    /// Renumbers the locals that the instructions name, and returns how many slots there are now.
    pub fn sort(body: &mut Body) -> Result<usize, InvalidCode> {
        let mut sorter = Self::new(body.parameter_slots());
        for instruction in &mut body.instructions {
            let Some(slots) = instruction.slots() else { continue };
            let place = u16::try_from(sorter.place_of(slots.start as u32, slots.len() as u8));
            instruction.set_slot(place.map_err(|_| InvalidCode::new("no room for another local"))?);
        }
        Ok(sorter.count as usize)
    }

    pub fn added_local(&self) -> u32 {
        self.parameter_slots
    }

    /// The slots that are taken so far.
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn place_of(&mut self, slot: u32, words: u8) -> u32 {
        if slot + u32::from(words) <= self.parameter_slots {
            return slot;
        }
        *self.places.entry((slot, words)).or_insert_with(|| {
            self.count += u32::from(words);
            self.count - u32::from(words)
        })
    }
}
