//! How to shorten a constructor or a static initializer that stores to final fields.
//!
//! No language lets another method make such a store, so its statement must stay. What can move is
//! the other statements, the code that computes the value, or the field itself, into another class.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::evidence::Evidence;
use super::split::{even_parts, list, ranges};
use super::{Advice, Lines, Remedy};
use crate::classfile::numbers::{ACC_FINAL, ACC_SYNTHETIC};
use crate::classfile::{InsnId, opcode, pool};
use crate::text::grouped;

const ACC_ENUM: u16 = 0x4000;
/// What is left of a statement once a call gives the value: the call, the store, and twice `this`.
const CALL_BYTES: usize = 8;
/// What an enum's constant without arguments takes.
const CONSTANT_BYTES: usize = 16;
/// With more values than this to move, it is less work to move their fields.
const MOST_VALUES: usize = 20;
/// Statements that make less than this part of the code are not worth a method.
const SMALLEST_PART: usize = 50;
const MAX_NAME_BYTES: usize = 40;

/// A statement that ends in a store to a final field.
struct Store {
    field: String,
    access: u16,
    lines: Option<Lines>,
    bytes: usize,
}

/// `None` if `whole` has no such store. It is to shrink to one in so many `pieces`.
pub(super) fn advice(
    evidence: &Evidence<'_>,
    whole: Range<InsnId>,
    pieces: f64,
) -> Option<Vec<Advice>> {
    let stores = stores(evidence, whole.clone()).filter(|stores| !stores.is_empty())?;
    let offset = |id| usize::from(evidence.body.offset_of(id));
    let total = offset(whole.end).saturating_sub(offset(whole.start));
    let room = ((total as f64 / pieces) as usize).min(total / 4 * 3).max(1);

    let (mut advice, mut left) = (Vec::new(), total);
    if let Some((statements, bytes)) = move_statements(evidence, whole, &stores, total, room) {
        advice.push(statements);
        left = left.saturating_sub(bytes);
    }
    if left <= room {
        return Some(advice);
    }
    let is_enum = stores.iter().any(|store| store.access & ACC_ENUM != 0);
    let values = match is_enum {
        true => move_arguments(&stores, left - room),
        false => move_values(&stores, left - room, room),
    };
    let needs_classes = is_enum || values.is_none();
    advice.extend(values);
    advice.extend(needs_classes.then(|| move_fields(&stores, left.div_ceil(room), is_enum)));
    Some(advice)
}

fn stores(evidence: &Evidence<'_>, whole: Range<InsnId>) -> Option<Vec<Store>> {
    let Evidence { method, body, heights, .. } = evidence;
    let store = match method.entry.name {
        b"<clinit>" => opcode::PUTSTATIC,
        b"<init>" => opcode::PUTFIELD,
        _ => return None,
    };
    let (class, pool) = (method.class, method.pool());
    let finals = class.field_infos().filter(|field| field.access & ACC_FINAL != 0);
    let finals: HashMap<_, _> = finals.map(|it| (pool.utf8(it.name), it.access)).collect();
    let final_field = |constant| {
        pool.class_name(pool.owner(constant)?).filter(|&owner| owner == class.raw_name)?;
        let name = pool.utf8(pool.name_and_type(constant)?.0)?;
        Some((name, *finals.get(&Some(name))?))
    };
    let (mut stores, mut start) = (Vec::new(), whole.start);
    for (id, instruction) in body.iter().filter(|(id, _)| whole.contains(id)) {
        if heights.get(id.index()) == Some(&0) {
            start = id;
        }
        if instruction.opcode == store
            && let Some((name, access)) = final_field(instruction.constant())
        {
            stores.push(Store {
                field: pool::text(&name[..name.len().min(MAX_NAME_BYTES)]).into_owned(),
                access,
                lines: evidence.lines(start..id.next()),
                bytes: usize::from(body.offset_of(id.next()) - body.offset_of(start)),
            });
            start = id.next();
        }
    }
    Some(stores)
}

/// The runs of lines between the stores, with the bytes that they make.
fn move_statements(
    evidence: &Evidence<'_>,
    whole: Range<InsnId>,
    stores: &[Store],
    total: usize,
    room: usize,
) -> Option<(Advice, usize)> {
    let mut fixed: Vec<_> = stores.iter().filter_map(|store| store.lines).collect();
    fixed.sort_by_key(|lines| Reverse(lines.first));
    let (mut runs, mut fixed_until) = (vec![BTreeMap::new()], 0);
    for (line, bytes) in evidence.bytes_by_line(whole) {
        while let Some(store) = fixed.pop_if(|store| store.first <= line) {
            fixed_until = store.last.max(fixed_until);
            runs.push(BTreeMap::new());
        }
        if line > fixed_until {
            runs.last_mut()?.insert(line, bytes);
        }
    }
    let (mut parts, mut moved) = (Vec::new(), 0);
    for run in runs {
        let bytes: usize = run.values().sum();
        if bytes > total / SMALLEST_PART {
            let starts: Vec<_> = run.keys().copied().collect();
            parts.extend(even_parts(&run, &starts, bytes.div_ceil(room)).0);
            moved += bytes;
        }
    }
    let lines = Lines::spanning(parts.iter().flat_map(|part| [part.first, part.last]))?;
    let methods = match parts.len() {
        1 => "a method".to_owned(),
        count => format!("{count} methods: {}", ranges(&parts)),
    };
    let text = format!(
        "Move {lines} into {methods}. Leave the stores to final fields where they are, as no other \
         method may make them."
    );
    Some((Advice::new(Remedy::Split, parts, text), moved))
}

/// The longest values, as many as take off the `excess`. `None` if those are too many.
fn move_values(stores: &[Store], mut excess: usize, room: usize) -> Option<Advice> {
    let mut longest: Vec<_> = stores.iter().collect();
    longest.sort_by_key(|store| Reverse(store.bytes));
    let last = longest.iter().take(MOST_VALUES).position(|store| {
        excess = excess.saturating_sub(store.bytes.saturating_sub(CALL_BYTES));
        excess == 0
    })?;
    longest.truncate(last + 1);
    let named = list(longest.iter().map(|Store { field, lines, bytes, .. }| {
        let place = lines.map_or(String::new(), |lines| format!("line {}, ", lines.first));
        format!("{field} ({place}{} bytes)", grouped(*bytes as u64))
    }));
    let mut text = format!(
        "A final field must be set here, but a method can compute its value. Give each of these a \
         method that returns it: {named}."
    );
    if longest[0].bytes > room {
        text += &format!(
            " A value of over {} bytes needs several methods, each of which makes a piece of it.",
            grouped(room as u64)
        );
    }
    let mut parts: Vec<_> = longest.iter().filter_map(|store| store.lines).collect();
    parts.sort_by_key(|lines| lines.first);
    parts.dedup_by(|later, earlier| later.first <= earlier.last);
    Some(Advice::new(Remedy::MoveValues, parts, text))
}

/// `None` unless the arguments of an enum's constants make the `excess`.
fn move_arguments(stores: &[Store], excess: usize) -> Option<Advice> {
    let constants = stores.iter().filter(|store| store.access & ACC_ENUM != 0);
    let bytes: usize = constants.map(|store| store.bytes.saturating_sub(CONSTANT_BYTES)).sum();
    let text = format!(
        "The constants of an enum must be made here, but their arguments, which take {} bytes, need \
         not. Drop those, and let the constructor look its values up by `ordinal()` in another class.",
        grouped(bytes as u64)
    );
    (bytes >= excess).then(|| Advice::new(Remedy::MoveValues, Vec::new(), text))
}

fn move_fields(stores: &[Store], count: usize, is_enum: bool) -> Advice {
    let is_meant = |store: &&Store| match is_enum {
        true => store.access & ACC_ENUM != 0,
        false => store.access & ACC_SYNTHETIC == 0,
    };
    let (mut bytes_by_line, mut starts) = (BTreeMap::new(), Vec::new());
    for store in stores.iter().filter(is_meant) {
        let Some(Lines { first, last }) = store.lines else { continue };
        *bytes_by_line.entry(last).or_default() += store.bytes;
        starts.push(first);
    }
    starts.sort_unstable();
    starts.dedup();
    let mut parts = even_parts(&bytes_by_line, &starts, count).0;
    if parts.len() < count {
        parts.clear();
    }
    let lines =
        if parts.is_empty() { String::new() } else { format!(": lines {}", ranges(&parts)) };
    let members = grouped(stores.iter().filter(is_meant).count() as u64);
    let text = match is_enum {
        true => format!(
            "An enum cannot make its constants in another method. Spread the {members} constants \
             over {count} enums, which can implement one interface{lines}."
        ),
        false => format!(
            "No other method may set a final field. Spread the {members} fields over {count} \
             classes{lines}."
        ),
    };
    Advice::new(Remedy::SplitClass, parts, text)
}
