//! Computes frames for arbitrary bytes, and edits them. It must never panic.

use jvmframes::edit::ClassEditor;
use jvmframes::frames::{FrameErrorKind, Reframer};
use jvmframes::{Budget, Class, Error, TypedFrames};

/// Each class is under the one with a shorter name, unless it is missing or its own superclass.
fn hierarchy(class: &str) -> Option<String> {
    match class.char_indices().last()? {
        (_, '?') => None,
        (_, '!') => Some(class.into()),
        (0, _) => Some("java/lang/Object".into()),
        (last, _) => Some(class[..last].into()),
    }
}

/// Returns whether the class could be reframed. If so, the result must be valid in turn.
pub fn exercise_reframing(bytes: &[u8]) -> bool {
    let Ok(class) = Class::parse(bytes) else { return false };
    let mut budget = Budget::default();
    (budget.method_work, budget.class_work) = (300_000, 3_000_000);
    for method in class.methods().take(12) {
        if let Ok(mut frames) = TypedFrames::with(method, None, budget) {
            (0..method.code_length()).rev().step_by(5).take(16).for_each(|at| _ = frames.at(at));
        }
    }
    exercise_editing(&class, budget);
    let mut reframer = Reframer::new(budget);
    let Ok(new) = reframer.reframe(&class, &hierarchy).map_err(|error| error.to_string()) else {
        return false;
    };
    let new = Class::parse(&new).unwrap();
    assert!(
        new.methods().map(|it| it.code_length()).eq(class.methods().map(|it| it.code_length()))
    );
    // Without its dead code a method is visited in another order, so that other classes may meet.
    let flat = |_: &str| Some("java/lang/Object".to_string());
    if let Err(error) = reframer.reframe(&new, &flat) {
        assert!(
            matches!(error.kind, FrameErrorKind::Class(Error::TooLarge(_) | Error::OutOfBudget)),
            "{error}"
        );
    }
    true
}

/// Takes each method through the editable form. What is written must be a class again.
fn exercise_editing(class: &Class<'_>, budget: Budget) {
    let mut editor = ClassEditor::with_budget(class, budget);
    for method in class.methods().take(12) {
        let Ok(mut code) = editor.read(method) else { continue };
        if let Ok(mut types) = editor.types(&code) {
            (0..code.elements.len()).rev().step_by(5).take(16).for_each(|at| _ = types.before(at));
        }
        _ = editor.replace_code(method, &code);
        code.remove_instructions(|number| number == 7);
        _ = editor.compute_frames(&mut code, None);
        _ = editor.replace_code(method, &code);
    }
    Class::parse(&editor.finish().unwrap()).unwrap();
}
