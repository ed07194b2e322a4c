//! The whole check of one method and its parts.

use rustc_hash::FxHashMap;

use super::error::{Place, Reason, Unproved};
use super::evaluator::Evaluator;
use super::lines;
use super::parts::PartRules;
use super::proof::Proof;
use super::routine::{Decoder, Routine, RoutineId, Site};
use super::state::{Activation, State, Thread};
use super::types::{TypeSet, Types};
use super::values::{Numbers, Object, Value, Values};
use crate::bytecode::Opcode;
use crate::classfile::{Class, pool};
use crate::code::{Code, Constants, Type};
use crate::dataflow::{Budget, RunBudget, RunLimit};

/// Keeps the index of each value within its 30 bits, whatever the caller's budget.
const MAX_WORK: u64 = 1 << 29;

/// `codes` are the original, the method that replaces it, and the parts. `class` has no parts yet.
pub(super) fn check(
    class: &Class<'_>,
    codes: &[&Code],
    constants: &mut Constants<'_>,
    budget: Budget,
) -> Result<(), Unproved> {
    let place = |code: &Code, constants: &Constants<'_>, instruction| Place {
        method: pool::text(constants.utf8(code.name).unwrap_or_default()).into_owned(),
        instruction,
    };
    let signature =
        |code: &Code| (code.access, [code.name, code.descriptor].map(|it| constants.utf8(it)));
    if signature(codes[0]) != signature(codes[1]) || codes.len() > u16::MAX.into() {
        return Err(Reason::ClassChanged.into());
    }
    let (mut rules, mut parts) = (PartRules::new(class, codes[0], constants), FxHashMap::default());
    for (index, part) in codes.iter().enumerate().skip(2) {
        let call = rules.admit(part, constants);
        let call =
            call.map_err(|reason| Unproved { reason, places: vec![place(part, constants, None)] })?;
        parts.insert(call, RoutineId(index as u16));
    }

    let limit = RunLimit { work: budget.method_work.min(MAX_WORK), ..budget.into() };
    let (mut types, mut numbers, mut budget) =
        (Types::new(), Numbers::default(), RunBudget::new(limit));
    let mut decoder = Decoder {
        constants,
        types: &mut types,
        numbers: &mut numbers,
        budget: &mut budget,
        parts,
        classes: FxHashMap::default(),
    };
    let routines = codes.iter().enumerate().map(|(index, code)| decoder.routine(code, index == 0));
    let routines: Vec<_> = routines.collect::<Result<_, _>>()?;
    let (entry, values) = entry(codes[0], &routines, &mut decoder)?;
    let this = types.named(class.raw_name);
    let mut evaluator = Evaluator {
        routines: &routines,
        numbers,
        types_of_this: types.with(TypeSet::default(), this),
        types,
        values,
        assumption: Default::default(),
        guesses: Default::default(),
        budget,
        reached: vec![false; routines[0].steps.len()],
        passed_target: false,
        has_written: true,
    };
    prove(&mut evaluator, &entry).map_err(|(reason, sites)| {
        let places = sites.into_iter().map(|site| {
            let instruction =
                evaluator.step(site).ok().map(|it| (site.1 as usize, Opcode(it.opcode)));
            place(codes[usize::from(site.0.0)], constants, instruction)
        });
        Unproved { reason, places: places.collect() }
    })
}

/// Tries again for as long as a guess about a carrier is in doubt. The error is that of the attempt that
/// came furthest.
fn prove(evaluator: &mut Evaluator<'_>, entry: &State) -> Result<(), (Reason, Vec<Site>)> {
    let (values, memory) = (evaluator.values.clone(), evaluator.budget.left().memory);
    let mut furthest = (0, (Reason::OutOfBudget, Vec::new()));
    loop {
        let mut proof = Proof::new(evaluator);
        let Err(reason) = proof.run(entry) else { break };
        let Proof { sites, suspects, .. } = { proof };
        let progress = evaluator.budget.work_done();
        if progress >= furthest.0 || reason == Reason::OutOfBudget {
            furthest = (progress, (reason, sites));
        }
        if reason == Reason::OutOfBudget || !evaluator.guesses.revise(&suspects) {
            return Err(furthest.1);
        }
        // The states of the last attempt are freed.
        evaluator.budget = RunBudget::new(RunLimit { memory, ..evaluator.budget.left() });
        evaluator.values = values.clone();
    }
    let lost = lines::lost(evaluator.routines, &evaluator.reached);
    lost.map_or(Ok(()), |site| Err((Reason::OtherLine, vec![site])))
}

/// Both versions start with the same arguments.
fn entry(
    original: &Code,
    routines: &[Routine],
    decoder: &mut Decoder<'_, '_>,
) -> Result<(State, Values), Reason> {
    let (mut values, mut arguments) = (Values::default(), Vec::new());
    for (index, &parameter) in original.parameters().iter().enumerate() {
        arguments.push(match parameter {
            _ if index == 0 && !original.is_static() => Value::THIS,
            Type::Object(class) => {
                let class = decoder.class(class).ok_or(Reason::InvalidCode)?;
                let types = decoder.types.with(TypeSet::default(), class);
                values.new_object(Object { types, was_stored: true, ..Object::default() })
            }
            _ => values.new_primitive(),
        });
        arguments.extend((parameter.words() == 2).then_some(Value::SECOND_HALF));
    }
    let [original, split] = [RoutineId::ORIGINAL, RoutineId::METHOD].map(|id| Thread {
        callers: Vec::new(),
        top: Activation::new(id, arguments.clone(), routines[usize::from(id.0)].slots),
    });
    Ok((State { original, split, released: Vec::new() }, values))
}
