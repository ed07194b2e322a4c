//! Type pinning gives the verifier no class to look up that it did not have before.

use super::checker::compare;
use super::sample::*;
use crate::classfile::{Body, Class, CodeAttribute};
use crate::dataflow::{RunBudget, RunLimit};
use crate::rewrite::passes::Passes;
use crate::rewrite::passes::{Coverage, Rewriter};
use crate::rewrite::{Obstacle, checker};

/// The class of the sample itself.
const OWN: u8 = 2;
const NULL_FRAME: u8 = 5;

/// The pass alone, whether or not it gains. The checker must agree.
fn pinned(sample: &Sample) -> Option<Body> {
    let bytes = sample.bytes();
    let class = Class::parse(&bytes).unwrap();
    let (method, limit) =
        (class.methods().next().unwrap(), RunLimit { work: 1 << 30, memory: 1 << 30 });
    let (old, mut run_budget) = (method.code_attribute(), RunBudget::new(limit));
    let how = (Passes::PIN_TYPES, Coverage::Kept);
    let mut rewriter = Rewriter::new(&class);
    let new = rewriter.rewrite(method, old, how, limit, &mut run_budget).ok()?;
    assert_eq!(
        checker::check(method, old, &new, &mut rewriter.types, limit, &mut run_budget),
        Ok(())
    );
    Some(Body::with_code(method, &new).unwrap())
}

/// `declared v = (cast) null; BETWEEN; if (x != 0) v = (stored) null;`
fn null_then_set(cast: Option<u8>, between: &[u8], stored: u8, declared: u8) -> Sample {
    let cast = cast.map_or(Vec::new(), |class| vec![CHECKCAST, 0, class]);
    let step = [ILOAD_0, IFEQ, 0, 9, ACONST_NULL, CHECKCAST, 0, stored, ASTORE, 1];
    let code = [&[ACONST_NULL][..], &cast, &[ASTORE, 1], between, &step].concat();
    let frames = [0, 1, 252, 0, code.len() as u8, 7, 0, declared];
    Sample::new(&[&code, RETURN_ARGUMENT]).with(FRAMES, frames)
}

#[test]
fn null_gets_the_type_at_which_the_writer_would_arrive() {
    for (stored, declared) in [(RUNNABLE, RUNNABLE), (OWN, RUNNABLE), (OWN, OBJECT)] {
        let body = pinned(&null_then_set(None, &[], stored, declared)).unwrap();
        assert_eq!(body.code[..4], [ACONST_NULL, CHECKCAST, 0, stored]);
    }
}

#[test]
fn a_frame_that_declared_null_declares_the_type() {
    let mut sample = null_then_set(None, JOIN, RUNNABLE, RUNNABLE);
    sample.attributes[0].1 =
        vec![0, 2, 252, 0, 7, NULL_FRAME, 255, 0, 9, 0, 2, 1, 7, 0, RUNNABLE, 0, 0];
    let body = pinned(&sample).unwrap();
    assert_eq!(
        attribute(&body, CodeAttribute::StackMapTable),
        [0, 2, 252, 0, 9, 7, 0, RUNNABLE, 8]
    );
}

#[test]
fn a_null_that_passes_for_another_type_is_left() {
    let (tested, locked) = ([ALOAD, 1, POP], [ALOAD, 1, MONITORENTER]);
    assert!(pinned(&null_then_set(None, &tested, OWN, OWN)).is_some());
    assert!(pinned(&null_then_set(None, &locked, OWN, OWN)).is_none());
}

#[test]
fn nothing_is_pinned_for_the_verifier_that_infers_types() {
    assert!(pinned(&Sample { version: 49, ..null_then_set(None, &[], OWN, OWN) }).is_none());
}

#[test]
fn the_checker_refuses_a_cast_that_may_load_a_class_or_throw() {
    const MAY_LOAD: Result<(), Obstacle> =
        Err(Obstacle::Unconfirmed("the verifier may load a class, or refuse the method"));
    let verdict = |cast, between: &[u8], stored| {
        let sample = |cast| null_then_set(cast, between, stored, RUNNABLE);
        compare(&sample(None), &sample(Some(cast)))
    };
    assert_eq!(verdict(RUNNABLE, &[], RUNNABLE), Ok(()));
    assert_eq!(verdict(OWN, &[], OWN), Ok(()));
    assert_eq!(verdict(OWN, &[], RUNNABLE), MAY_LOAD);
    assert_eq!(verdict(RUNNABLE, &[ALOAD, 1, ATHROW], RUNNABLE), MAY_LOAD);

    let of_argument = |cast: &[u8]| Sample {
        descriptor: "([I)I",
        ..Sample::new(&[&[ALOAD_0], cast, &[ASTORE, 1, ICONST_0, IRETURN]])
    };
    assert!(compare(&of_argument(&[]), &of_argument(&[CHECKCAST, 0, OWN])).is_err());
}
