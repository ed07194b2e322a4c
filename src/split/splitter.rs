//! Takes regions out of a method, round after round, until it fits.

use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::{Classes, UNKNOWN};
use super::error::{Error, Remainder};
use super::extraction::Extraction;
use super::holders::Holders;
use super::listing::Listing;
use super::liveness::{Liveness, State, States};
use super::pins::{self, Pins};
use super::region::{Context, Destination};
use super::search::{self, EFFORTS, Plan, Search};
use super::signature::{Names, Signer};
use super::switches;
use crate::bytecode::Opcode;
use crate::classfile::descriptor::result_type;
use crate::classfile::numbers::{ACC_INTERFACE, ACC_PRIVATE, ACC_STRICT, JAVA_6, JAVA_8};
use crate::classfile::{ACC_STATIC, Kind, Method};
use crate::code::{Code, Constants, Entry, Instruction, Layout, Resolved, Type};
use crate::dataflow::{Budget, RunBudget};
use crate::edit::{self, ClassEditor};
use crate::split_checker;

/// The longest method that HotSpot compiles. No part is longer, whatever the limit.
pub(crate) const MAX_PART: u32 = 8000;
/// The slots that glue may add to a method: for its carriers, and for a stack of values that wait.
const MAX_GLUE_SLOTS: usize = 1024;

/// A method in several pieces.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Split {
    /// What is left of the method.
    pub code: Code,
    /// The private methods that it calls. There are none if it was short enough, or if nothing could move.
    pub parts: Vec<Code>,
    /// At most so many bytes are left in [`Self::code`].
    pub length: u32,
    /// If that is still more than the limit, why.
    pub remainder: Option<Remainder>,
}

impl Split {
    /// Adds the parts to the class, and gives `method` its new code. For a method that the class does
    /// not have yet, call [`ClassEditor::add_method`] with the code and with each part.
    ///
    /// # Errors
    /// As for [`ClassEditor::replace_code`], above all if the pool is full. Some parts may have been added by then.
    pub fn write(
        &self,
        editor: &mut ClassEditor<'_>,
        method: Method<'_>,
    ) -> Result<(), edit::Error> {
        self.parts.iter().try_for_each(|part| editor.add_method(part))?;
        editor.replace_code(method, &self.code)
    }
}

/// Splits the methods of one class, and keeps the names of their parts apart.
#[derive(Debug)]
pub struct Splitter {
    budget: Budget,
    classes: Classes,
    names: Names,
    open_fields: FxHashSet<Vec<u8>>,
    method_names: FxHashSet<Vec<u8>>,
    /// For each name that parts start with, the last number given.
    numbers: FxHashMap<Vec<u8>, usize>,
}

/// One try at a method.
struct Attempt<'s> {
    splitter: &'s Splitter,
    classes: &'s Classes,
    limit: u32,
    budget: RunBudget,
    stem: &'s [u8],
    number: usize,
    parts: Vec<Code>,
}

impl Splitter {
    /// A splitter for the class of `editor`, with the default [`Budget`] for each method.
    pub fn new(editor: &mut ClassEditor<'_>) -> Self {
        Self::with_budget(editor, Budget::default())
    }

    /// The same, with another budget.
    pub fn with_budget(editor: &mut ClassEditor<'_>, budget: Budget) -> Self {
        let constants = editor.constants();
        let class = constants.source();
        let method_names = class.method_infos().filter_map(|it| class.pool.utf8(it.name));
        Self {
            budget,
            classes: Classes::of(class, constants),
            names: Names::new(constants),
            open_fields: pins::open_fields(class),
            method_names: method_names.map(<[u8]>::to_vec).collect(),
            numbers: FxHashMap::default(),
        }
    }

    /// Splits code of any length so that it, and each part, has at most `limit` bytes. Where that cannot
    /// be reached it gets as close as it can, and says why. The editor only gains constants that it need not write.
    ///
    /// The code needs its frames, unless the class is older than Java 7. A checker that knows nothing of
    /// the splitter proves that the result does the same.
    ///
    /// # Errors
    /// If the method must stay whole or is invalid, or if the split cannot be proved.
    pub fn split(
        &mut self,
        editor: &mut ClassEditor<'_>,
        code: &Code,
        limit: u32,
    ) -> Result<Split, Error> {
        let split = self.split_unproved(editor, code, limit)?;
        if !split.parts.is_empty() {
            let (framed, _) = prepare(editor, code)?;
            split_checker::check(
                &framed,
                &split.code,
                &split.parts,
                editor.constants(),
                self.budget,
            )?;
        }
        Ok(split)
    }

    pub(crate) fn split_unproved(
        &mut self,
        editor: &mut ClassEditor<'_>,
        code: &Code,
        limit: u32,
    ) -> Result<Split, Error> {
        let length = Layout::of(code, editor.constants())?.length();
        if length <= limit {
            return Ok(Split { code: code.clone(), parts: Vec::new(), length, remainder: None });
        }
        let (framed, has_stack_map) = prepare(editor, code)?;
        let mut budget = RunBudget::new(self.budget.into());
        let (listing, mut classes) =
            (Listing::of(&framed, editor.constants())?, self.classes.clone());
        let result = result(code, editor.constants())?;
        classes.learn(&listing, &mut editor.types(&framed)?, result, has_stack_map, &mut budget)?;

        let name = editor.constants().utf8(code.name).unwrap_or_default();
        let stem: Vec<_> = name.iter().copied().filter(|byte| !b"<>".contains(byte)).collect();
        let mut split = Split { code: framed, parts: Vec::new(), length, remainder: None };
        // What is left can have switches that are worth dividing only now, such as those of its stubs.
        while split.length > limit {
            let (best, number) =
                self.best_attempt(editor, &split.code, limit, &classes, &stem, &mut budget)?;
            split.remainder = best.remainder;
            if best.parts.is_empty() || best.length >= split.length {
                split.remainder.get_or_insert(Remainder::Crossings);
                break;
            }
            self.numbers.insert(stem.clone(), number);
            (split.code, split.length) = (best.code, best.length);
            split.parts.extend(best.parts);
            if split.remainder == Some(Remainder::OutOfBudget) {
                break;
            }
        }
        if split.parts.is_empty() {
            split.code = code.clone();
        } else if !has_stack_map {
            let all = split.parts.iter_mut().chain([&mut split.code]);
            all.for_each(|code| code.elements.retain(|element| element.frame().is_none()));
        }
        Ok(split)
    }

    /// Tries with large switches divided and with them whole. Also gives the number of the last part.
    fn best_attempt(
        &self,
        editor: &mut ClassEditor<'_>,
        code: &Code,
        limit: u32,
        classes: &Classes,
        stem: &[u8],
        budget: &mut RunBudget,
    ) -> Result<(Split, usize), Error> {
        let listing = Listing::of(code, editor.constants())?;
        let large = switches::find(&listing, limit.min(MAX_PART));
        let divides = match large.iter().all(|it| it.is_better_whole(&listing, limit)) {
            _ if large.is_empty() => &[false][..],
            true => &[false, true],
            false => &[true, false],
        };
        let (mut attempts, mut most_work) = (Vec::new(), 0);
        for &divides in divides {
            let (number, budget) =
                (self.numbers.get(stem).copied().unwrap_or(0), RunBudget::new(budget.left()));
            let mut attempt =
                Attempt { splitter: self, classes, limit, budget, stem, number, parts: Vec::new() };
            let split = attempt.run(editor, code, divides)?;
            let fits = split.remainder.is_none();
            most_work = most_work.max(attempt.budget.work_done());
            attempts.push((split, attempt.number));
            if fits {
                break;
            }
        }
        // The attempts have said so themselves if the budget has run out.
        _ = budget.spend(most_work as usize);
        attempts
            .into_iter()
            .min_by_key(|it| (it.0.parts.is_empty(), it.0.length))
            .ok_or(Error::OutOfBudget)
    }
}

/// The code with a frame wherever paths meet, and whether it came with those.
fn prepare(editor: &mut ClassEditor<'_>, code: &Code) -> Result<(Code, bool), Error> {
    let constants = editor.constants();
    let (class, resolved) = (constants.source(), Resolved::of(code, constants)?);
    code.refuse_unknown_attributes(constants)?;
    if resolved.uses_subroutines {
        return Err(Error::Subroutines);
    } else if class.access_flags() & ACC_INTERFACE != 0 && class.major_version < JAVA_8 {
        return Err(Error::OldInterface);
    } else if let Some(reader) = pins::caller_reader(code, constants) {
        return Err(Error::ReadsCaller(reader));
    } else if pins::is_inline_function(code, constants) {
        return Err(Error::InlineFunction);
    }
    let mut framed = code.clone();
    framed.label_allocations();
    let has_stack_map = class.major_version > JAVA_6
        || class.major_version == JAVA_6 && resolved.require_frames(code).is_ok();
    if !has_stack_map {
        // The JVM finds the common superclass of two classes by loading them, which cannot be done here.
        let unknown = |class: &str| {
            Some(if class == UNKNOWN { "java/lang/Object" } else { UNKNOWN }.to_owned())
        };
        editor.compute_frames(&mut framed, Some(&unknown))?;
    }
    Ok((framed, has_stack_map))
}

impl Attempt<'_> {
    fn divide_switches(
        &mut self,
        editor: &mut ClassEditor<'_>,
        code: &Code,
    ) -> Result<Code, Error> {
        let (listing, limit) = (Listing::of(code, editor.constants())?, self.limit.min(MAX_PART));
        let liveness = Liveness::of(&listing, &mut self.budget)?;
        let (mut states, mut large) = (States::new(&liveness, editor.types(code)?), Vec::new());
        for switch in
            switches::find(&listing, limit).into_iter().filter(|_| has_slots_for_glue(&listing))
        {
            let state = State::clone(&*states.at(switch.index, &mut self.budget)?);
            large.push((switch, state));
        }
        Ok(switches::divide(&listing, &liveness, &large, limit, editor.constants()))
    }

    fn run(
        &mut self,
        editor: &mut ClassEditor<'_>,
        start: &Code,
        mut divides: bool,
    ) -> Result<Split, Error> {
        let mut code = start.clone();
        let remainder = loop {
            let next = match std::mem::take(&mut divides) {
                true => self.divide_switches(editor, &code).map(Ok),
                false => self.round(editor, &code),
            };
            match next {
                Ok(Ok(next)) => code = next,
                Ok(Err(remainder)) => break remainder,
                Err(Error::OutOfBudget) => break Some(Remainder::OutOfBudget),
                Err(error) => return Err(error),
            }
        };
        let length = Layout::of(&code, editor.constants())?.length();
        Ok(Split { code, parts: std::mem::take(&mut self.parts), length, remainder })
    }

    /// Gives the method without some regions, or else why it is done: `None` if it fits.
    fn round(
        &mut self,
        editor: &mut ClassEditor<'_>,
        code: &Code,
    ) -> Result<Result<Code, Option<Remainder>>, Error> {
        let constants = editor.constants();
        let listing = Listing::of(code, constants)?;
        // Dividing a switch can be enough by itself, but a method only counts as split if it has a part.
        if listing.length <= self.limit && !self.parts.is_empty() {
            return Ok(Err(None));
        } else if !has_slots_for_glue(&listing) {
            return Ok(Err(Some(Remainder::Crossings)));
        }
        self.budget.spend(10 * listing.len())?;
        let pins = Pins::of(&listing, constants, |field| self.splitter.open_fields.contains(field));
        let (result, throwable) = (
            result(code, constants)?,
            Type::Object(constants.deferred_class(b"java/lang/Throwable".into())),
        );
        let (liveness, holders) =
            (Liveness::of(&listing, &mut self.budget)?, Holders::of(&listing));
        let (names, states) = (&self.splitter.names, States::new(&liveness, editor.types(code)?));
        let mut search = Search {
            context: Context {
                listing: &listing,
                states,
                pins: &pins,
                result,
                throwable,
                budget: &mut self.budget,
            },
            signer: Signer {
                classes: self.classes,
                names: *names,
                keeps_this: liveness.keeps_this,
                known: FxHashMap::default(),
            },
            holders: &holders,
            limit: self.limit.min(MAX_PART),
            refusals: FxHashMap::default(),
        };
        // A caller that only wants the method to fit may need far less than a tiling takes out.
        let needed = listing.length.saturating_sub(self.limit).max(1);
        let tiling = (listing.length > u16::MAX.into() && needed > listing.length / 2)
            .then(|| search.tile());
        let mut found =
            tiling.into_iter().chain(EFFORTS.iter().map(|&effort| search.choose(effort, needed)));
        let Some(plans) =
            found.find(|plans| !plans.as_ref().is_ok_and(Vec::is_empty)).transpose()?
        else {
            return Ok(Err(Some(search::remainder(search))));
        };
        let mut after = FxHashMap::default();
        for Plan { region, .. } in &plans {
            if region.exits.iter().any(|exit| exit.to == Destination::Instruction(region.range.end))
            {
                after.insert(region.range.end, search.context.state(region.range.end)?);
            }
        }
        let extraction = Extraction {
            listing: &listing,
            liveness: &liveness,
            names,
            holders: &holders,
            plans: &plans,
            after,
        };
        let (mut calls, mut parts, number) = (Vec::new(), Vec::new(), self.number);
        for plan in &plans {
            let (empty, call) = self.declare(plan, code, editor.constants())?;
            parts.push(extraction.part(plan, empty));
            calls.push(call);
        }
        let shorter = extraction.remainder(&calls);
        // The savings were estimates. This makes certain that the rounds come to an end.
        if Layout::of(&shorter, editor.constants())?.length() >= listing.length {
            self.number = number;
            return Ok(Err(Some(Remainder::Crossings)));
        }
        self.parts.extend(parts);
        Ok(Ok(shorter))
    }

    /// Empty code for a part, and the instruction that calls it.
    fn declare(
        &mut self,
        plan: &Plan,
        of: &Code,
        constants: &mut Constants<'_>,
    ) -> Result<(Code, Instruction), Error> {
        let name = loop {
            self.number += 1;
            let name = [self.stem, format!("$part{}", self.number).as_bytes()].concat();
            if !self.splitter.method_names.contains(&name) {
                break name;
            }
        };
        let [name, descriptor] = [name, plan.signature.descriptor(constants)]
            .map(|it| constants.add(Entry::Text(it.into())));
        let (access, opcode) = match plan.signature.has_receiver {
            true => (ACC_PRIVATE, Opcode::INVOKESPECIAL),
            false => (ACC_PRIVATE | ACC_STATIC, Opcode::INVOKESTATIC),
        };
        let class = constants.source();
        let (owner, member) = (
            constants.symbol(class.this_class),
            constants.add(Entry::NameAndType(name, descriptor)),
        );
        let entry = if class.access_flags() & ACC_INTERFACE != 0 {
            Entry::InterfaceMethod
        } else {
            Entry::Method
        };
        let call = Instruction::new(opcode, constants.add(entry(owner, member)));
        Ok((Code::new(access | of.access & ACC_STRICT, name, descriptor, constants)?, call))
    }
}

fn has_slots_for_glue(listing: &Listing<'_>) -> bool {
    listing.slots + MAX_GLUE_SLOTS <= u16::MAX.into()
}

/// The type that a method returns.
fn result(code: &Code, constants: &mut Constants<'_>) -> Result<Option<Type>, Error> {
    let descriptor = constants.utf8(code.descriptor).unwrap_or_default().to_vec();
    let result = result_type(&descriptor)?;
    let name = result.element_class().filter(|_| result.dimensions == 0).unwrap_or(result.text);
    Ok(match result.kind {
        Kind::Void => None,
        Kind::Int => Some(Type::Int),
        Kind::Long => Some(Type::Long),
        Kind::Float => Some(Type::Float),
        Kind::Double => Some(Type::Double),
        Kind::Reference => Some(Type::Object(constants.deferred_class(name.to_vec().into()))),
    })
}
