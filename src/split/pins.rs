//! The instructions that must stay in their method, and the methods that must stay whole.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::listing::Listing;
use crate::bytecode::{self, Opcode};
use crate::classfile::members::Member;
use crate::classfile::numbers::{ACC_FINAL, ACC_PRIVATE, JAVA_9};
use crate::classfile::{Action, Class, PoolIndex};
use crate::code::{Code, Constants, Instruction, Variable};

/// The methods that tell who has called their caller, by class and name.
const STACK_READERS: [(&str, &str); 8] = [
    ("java/lang/StackWalker", "forEach"),
    ("java/lang/StackWalker", "getCallerClass"),
    ("java/lang/StackWalker", "walk"),
    ("java/lang/Thread", "getAllStackTraces"),
    ("java/lang/Thread", "getStackTrace"),
    ("java/security/AccessController", "getContext"),
    ("jdk/internal/reflect/Reflection", "getCallerClass"),
    ("sun/reflect/Reflection", "getCallerClass"),
];
const CALLER_SENSITIVE: [&str; 2] =
    ["Ljdk/internal/reflect/CallerSensitive;", "Lsun/reflect/CallerSensitive;"];

/// The call or the annotation by which a method depends on the depth of the call stack.
pub(super) fn caller_reader(code: &Code, constants: &Constants<'_>) -> Option<String> {
    let members = || {
        let calls = code.instructions().filter(|(_, found)| found.opcode >= Opcode::INVOKEVIRTUAL);
        calls.filter_map(|(_, call)| constants.member(call.constant()?))
    };
    let call = members().find(|call| {
        // The trace of a throwable that was caught is no concern, and any class can be a throwable.
        let is_made = || members().any(|it| it.name == "<init>" && is_throwable(&it.owner));
        STACK_READERS.contains(&(&call.owner, &call.name))
            || call.name == "getClassContext" && call.descriptor == "()[Ljava/lang/Class;"
            || call.name == "getStackTrace" && call.descriptor.starts_with("()") && is_made()
    });
    let name =
        |call: bytecode::Member<'_>| format!("{}.{}", call.owner.replace('/', "."), call.name);
    call.map(name)
        .or_else(|| is_caller_sensitive(code, constants).then(|| "@CallerSensitive".to_owned()))
}

/// kotlinc gives an inline function a variable with the function's own name, as it does each inlined copy.
/// A private one is inlined from its source alone, so its finished code is never copied.
pub(super) fn is_inline_function(code: &Code, constants: &Constants<'_>) -> bool {
    let name = constants.utf8(code.name).unwrap_or_default();
    // The defaults of the parameters, and a suspending function's code, are inlined from a method of their own.
    let name = name.strip_suffix(b"$default").unwrap_or(name);
    let is_own = |variable: &Variable| {
        let marked = constants.utf8(variable.name).and_then(|it| it.strip_prefix(b"$i$f$"));
        marked == Some(name)
    };
    name.ends_with(b"$$forInline")
        || code.access & ACC_PRIVATE == 0 && code.variables.iter().any(is_own)
}

fn is_throwable(class: &str) -> bool {
    ["Throwable", "Exception", "Error"].iter().any(|ending| class.ends_with(ending))
}

fn is_caller_sensitive(code: &Code, constants: &Constants<'_>) -> bool {
    let class = constants.source();
    let is_same = |index, symbol| class.pool.utf8(index) == constants.utf8(symbol);
    let mut methods = class.method_infos();
    let method =
        methods.find(|it| is_same(it.name, code.name) && is_same(it.descriptor, code.descriptor));
    let table = method.and_then(|it| it.attributes.named("RuntimeVisibleAnnotations", &class.pool));
    // The annotation has no elements, so it is the index of its type and a count of zero.
    table.unwrap_or_default().windows(4).any(|bytes| {
        let text = class.pool.utf8(PoolIndex(u16::from_be_bytes([bytes[0], bytes[1]])));
        bytes[2..] == [0, 0] && CALLER_SENSITIVE.iter().any(|it| text == Some(it.as_bytes()))
    })
}

/// The fields of a class that any of its methods may store to, by name.
pub(super) fn open_fields(class: &Class<'_>) -> FxHashSet<Vec<u8>> {
    let name = |field: &Member<'_>| class.pool.utf8(field.name).map(<[u8]>::to_vec);
    let (finals, others): (Vec<_>, Vec<_>) =
        class.field_infos().partition(|it| it.access & ACC_FINAL != 0);
    let mut open: FxHashSet<_> = others.iter().filter_map(name).collect();
    finals.iter().filter_map(name).for_each(|name| _ = open.remove(&name));
    open
}

pub(super) struct Pins {
    /// By instruction: whether it stores to a final field where no other method could.
    pub is_final_store: Vec<bool>,
    /// The instructions that take or release a lock, with those that bring the object, in order.
    monitors: Vec<usize>,
    /// By instruction: how many locks are held before it. Empty if there are none, or they do not nest.
    held: Vec<Option<u32>>,
}

impl Pins {
    pub fn of(
        listing: &Listing<'_>,
        constants: &Constants<'_>,
        is_open: impl Fn(&[u8]) -> bool,
    ) -> Self {
        let class = constants.source();
        // A constructor's own stores are what makes HotSpot publish its final fields safely. From
        // Java 9 on, only `<clinit>` itself may store to a static final field (§6.5).
        let store = match constants.utf8(listing.code.name) {
            Some(b"<init>") => Some(Opcode::PUTFIELD),
            Some(b"<clinit>") if class.major_version >= JAVA_9 => Some(Opcode::PUTSTATIC),
            _ => None,
        };
        let is_final = |found: &Instruction| {
            let field = found.constant().filter(|_| Some(found.opcode) == store)?;
            let name = constants.utf8(constants.name_and_type_of(field)?.0)?;
            Some(
                constants.raw_class_name(constants.owner(field)?)? == class.raw_name
                    && !is_open(name),
            )
        };
        let is_final_store = listing.items.iter().map(|it| is_final(it.instruction) == Some(true));
        let mut pins = Self {
            is_final_store: is_final_store.collect(),
            monitors: Vec::new(),
            held: Vec::new(),
        };
        pins.find_monitors(listing);
        pins
    }

    fn find_monitors(&mut self, listing: &Listing<'_>) {
        // HotSpot pairs a release with its lock by following the object through moves within one method.
        let is_move = |&index: &usize| {
            let found = listing.items[index].instruction;
            matches!(found.opcode, Opcode::ALOAD | Opcode::ASTORE)
                || found.action() == Action::Shuffle
        };
        let mut changes = vec![0; listing.len()];
        for (index, item) in listing.items.iter().enumerate() {
            let (moves, change) = match item.instruction.opcode {
                Opcode::MONITORENTER => (3, 1),
                Opcode::MONITOREXIT => (1, -1),
                _ => continue,
            };
            let first = index - (0..index).rev().take(moves).take_while(is_move).count();
            self.monitors.extend(first..=index);
            // The lock counts as held from the first of those moves on, so that no cut falls among them.
            changes[if change > 0 { first } else { index }] = change;
        }
        if !self.monitors.is_empty() {
            self.held = count_held(listing, &changes).unwrap_or_default();
        }
    }

    /// Whether the locks allow `range` to move, given where control enters and leaves it.
    pub fn allow(&self, range: &Range<usize>, mut crossings: impl Iterator<Item = usize>) -> bool {
        let next = self.monitors.get(self.monitors.partition_point(|&it| it < range.start));
        next.is_none_or(|&it| it >= range.end)
            || !self.held.is_empty() && crossings.all(|at| self.held[at] == Some(0))
    }
}

/// `None` if two paths disagree, or a lock is released that was not taken.
fn count_held(listing: &Listing<'_>, changes: &[i32]) -> Option<Vec<Option<u32>>> {
    let mut rows: Vec<_> = listing.rows.iter().map(|row| (row.range.start, row.target)).collect();
    rows.sort_unstable();
    let (mut held, mut pending) = (vec![None; listing.len()], vec![(0, 0u32)]);
    while let Some((index, count)) = pending.pop() {
        match held[index].replace(count) {
            Some(known) if known == count => continue,
            Some(_) => return None,
            None => {}
        }
        let after = count.checked_add_signed(changes[index])?;
        pending.extend(listing.successors(index).map(|next| (next, after)));
        let starting = rows[rows.partition_point(|row| row.0 < index)..].iter();
        pending.extend(starting.take_while(|row| row.0 == index).map(|row| (row.1, count)));
    }
    Some(held)
}
