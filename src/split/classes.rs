//! How a reference can get from one method to another, when there is no class path to ask.
//!
//! Each way has a trap. A class in a descriptor is loaded by reflection, even if it is never used. A
//! cast fails if the class is not accessible, or if it is an interface that the object lacks, which the
//! verifier allows. An `Object` in the place of an interface makes the verifier load that interface.

use rustc_hash::FxHashMap;

use super::error::{Error, Remainder};
use super::listing::Listing;
use crate::bytecode::Opcode;
use crate::classfile::descriptor::{FieldType, parse_method};
use crate::classfile::numbers::ACC_INTERFACE;
use crate::classfile::opcode::names_constant;
use crate::classfile::pool::{self, tag};
use crate::classfile::{Body, Class};
use crate::code::{Constants, Frame, Symbol, Type};
use crate::dataflow::RunBudget;
use crate::frames::VerifierTypes;

pub(super) const OBJECT: &[u8] = b"java/lang/Object";
/// Stands for the common superclass of two classes in a method without a stack map. No class can have this name.
pub(super) const UNKNOWN: &str = "unknown.class";
const WELL_KNOWN: [&[u8]; 3] = [b"java/lang/String", b"java/lang/Class", b"java/lang/Throwable"];

/// What the class file shows about another class.
#[derive(Debug, Clone, Copy, Default)]
struct Facts {
    is_class: bool,
    is_interface: bool,
    /// An instruction names it, so its compiler found it accessible.
    is_accessible: bool,
    /// Reflection on the methods of this class loads it already.
    is_in_descriptor: bool,
    /// The JVM loads it when it links this class.
    is_loaded: bool,
    /// A frame or a return gives this type to a value that had another.
    is_widened_to: bool,
}

/// The ways in which a value of some class can be passed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Passage {
    /// Whether a descriptor may name the class.
    pub by_name: bool,
    /// If it can travel as an `Object`, whether it then needs a cast.
    pub as_object: Option<bool>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Classes {
    facts: FxHashMap<Vec<u8>, Facts>,
    package: Vec<u8>,
}

impl Classes {
    pub fn of(class: &Class<'_>, constants: &Constants<'_>) -> Self {
        let mut classes = Self { package: package(class.raw_name).to_vec(), ..Self::default() };
        let is_interface = class.access_flags() & ACC_INTERFACE != 0;
        let own = classes.facts(class.raw_name);
        (own.is_class, own.is_interface, own.is_loaded) = (!is_interface, is_interface, true);
        for name in WELL_KNOWN {
            let known = classes.facts(name);
            (known.is_class, known.is_accessible) = (true, true);
        }
        for name in class.supertypes().filter_map(|index| class.pool.class_name(index)) {
            let is_superclass = class.superclass().is_some_and(|it| it == pool::text(name));
            let above = classes.facts(name);
            (above.is_class, above.is_interface) = (is_superclass, !is_superclass);
            (above.is_loaded, above.is_accessible) = (true, true);
        }
        for descriptor in class.method_infos().filter_map(|it| class.pool.utf8(it.descriptor)) {
            classes.note_descriptor(descriptor);
        }
        for body in class.methods().filter_map(|method| Body::of(method).ok()) {
            let named = body.instructions.iter().filter(|it| names_constant(it.opcode));
            named.for_each(|it| {
                classes.note_use(Opcode(it.opcode), constants.symbol(it.constant()), constants)
            });
        }
        classes
    }

    /// Adds what one method shows. `frames_are_declared` is false if they were only inferred.
    pub fn learn(
        &mut self,
        listing: &Listing<'_>,
        types: &mut VerifierTypes<'_, '_>,
        result: Option<Type>,
        frames_are_declared: bool,
        budget: &mut RunBudget,
    ) -> Result<(), Error> {
        let constants = types.constants();
        self.note_descriptor(constants.utf8(listing.code.descriptor).unwrap_or_default());
        for found in listing.items.iter().map(|item| item.instruction) {
            found.constant().inspect(|&constant| self.note_use(found.opcode, constant, constants));
        }
        for caught in listing.rows.iter().filter_map(|row| row.catch_type) {
            self.note_use(Opcode::NEW, caught, constants);
        }
        // A return widens its value as a frame does.
        let returns = listing.items.iter().filter(|it| it.instruction.opcode == Opcode::ARETURN);
        for (item, result) in returns.zip(result.into_iter().cycle()) {
            if let Some(had) = types.top_class(item.position) {
                self.note_widening(Type::Object(had), result, types.constants());
            }
        }
        if frames_are_declared { self.find_widenings(listing, types, budget) } else { Ok(()) }
    }

    fn find_widenings(
        &mut self,
        listing: &Listing<'_>,
        types: &mut VerifierTypes<'_, '_>,
        budget: &mut RunBudget,
    ) -> Result<(), Error> {
        // Each edge is the place among the elements at which it leaves, its target, and whether it keeps the stack.
        let mut edges = Vec::new();
        for (index, item) in listing.items.iter().enumerate() {
            edges.extend(listing.targets(index).map(|target| (item.position, target, true)));
            if item.frame.is_some() && listing.is_fallen_into(index) {
                let after = index.checked_sub(1).map_or(0, |it| listing.items[it].position + 1);
                edges.push((after, index, true));
            }
        }
        for row in &listing.rows {
            budget.spend(row.range.len())?;
            let may_differ = |&index: &usize| {
                index == row.range.start
                    || listing.items[index].frame.is_some()
                    || listing.items[index - 1].instruction.opcode == Opcode::ASTORE
            };
            let places = row.range.clone().filter(may_differ);
            edges.extend(places.map(|index| (listing.items[index].position, row.target, false)));
        }
        edges.sort_unstable();
        edges.dedup();
        for leaving in edges.chunk_by(|a, b| a.0 == b.0) {
            let Some(from) = types.before(leaving[0].0)? else { continue };
            for &(_, target, keeps_stack) in leaving {
                let Some(to) = listing.items[target].frame else { continue };
                budget.spend(1 + (from.locals.len() + to.locals.len()) / 4)?;
                self.compare(&from, to, keeps_stack, types.constants());
            }
        }
        Ok(())
    }

    fn compare(&mut self, from: &Frame, to: &Frame, keeps_stack: bool, constants: &Constants<'_>) {
        let mut sources = from.slots().peekable();
        let locals = to.slots().filter_map(|(slot, declared)| {
            while sources.next_if(|source| source.0 < slot).is_some() {}
            Some((sources.peek()?.1, declared))
        });
        let stack =
            from.stack.iter().copied().zip(to.stack.iter().copied()).filter(|_| keeps_stack);
        locals
            .chain(stack)
            .for_each(|(had, declared)| self.note_widening(had, declared, constants));
    }

    fn note_widening(&mut self, had: Type, declared: Type, constants: &Constants<'_>) {
        if let (Type::Object(had), Type::Object(declared)) = (had, declared)
            && had != declared
            && let Some(name) = constants.raw_class_name(declared)
            && constants.raw_class_name(had) != Some(name)
            && let Some(element) = element(name)
        {
            let facts = self.facts(element);
            (facts.is_widened_to, facts.is_loaded) = (true, true);
        }
    }

    fn note_descriptor(&mut self, descriptor: &[u8]) {
        let mut types = Vec::new();
        let result = parse_method(descriptor, |parameter| types.push(parameter));
        for name in types.iter().chain(&result).filter_map(FieldType::element_class) {
            self.facts(name).is_in_descriptor = true;
        }
    }

    fn note_use(&mut self, opcode: Opcode, constant: Symbol, constants: &Constants<'_>) {
        let class = constants.owner(constant).unwrap_or(constant);
        let Some(name) = constants.raw_class_name(class) else { return };
        let Some(element) = element(name) else { return };
        let (kind, facts) = (constants.tag(constant), self.facts(element));
        facts.is_accessible = true;
        if element == name {
            facts.is_interface |= kind == tag::INTERFACE_METHOD;
            facts.is_class |= kind == tag::METHOD
                || matches!(opcode, Opcode::NEW | Opcode::GETFIELD | Opcode::PUTFIELD);
        }
    }

    fn facts(&mut self, name: &[u8]) -> &mut Facts {
        self.facts.entry(name.to_vec()).or_default()
    }

    /// `name` is that of a class or an array.
    pub fn passage(&self, name: &[u8]) -> Passage {
        let Some(class) = element(name).filter(|&class| class != OBJECT) else {
            return Passage { by_name: true, as_object: Some(name != OBJECT) };
        };
        let facts = self.facts.get(class).copied().unwrap_or_default();
        // Only the platform can define a class in these packages, so such a class is never missing.
        let is_present = facts.is_loaded || class.starts_with(b"java/");
        let is_accessible = facts.is_accessible || package(class) == self.package;
        let as_object = if class == UNKNOWN.as_bytes() {
            None
        } else if facts.is_interface && is_present && class == name {
            Some(false)
        } else {
            (is_accessible && (facts.is_class || !facts.is_widened_to)).then_some(true)
        };
        Passage { by_name: is_present || facts.is_in_descriptor, as_object }
    }
}

/// Why a value of this class or array stays where it is.
pub(super) fn remainder(name: &[u8]) -> Remainder {
    match element(name).unwrap_or(name) {
        class if class == UNKNOWN.as_bytes() => Remainder::UnknownClass,
        class => Remainder::UnnameableClass(pool::text(class).replace('/', ".")),
    }
}

/// The class itself, or that of an array's elements. `None` for an array of primitives.
fn element(name: &[u8]) -> Option<&[u8]> {
    if name.starts_with(b"[") { FieldType::parse(name).ok()?.element_class() } else { Some(name) }
}

fn package(class: &[u8]) -> &[u8] {
    &class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}
