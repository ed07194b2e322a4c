//! JaCoCo computes no frames. It fails by size: its probes make methods longer and jumps further,
//! and their numbers fill the constant pool.

mod array;
mod ceiling;
mod probes;
mod subroutines;

use self::array::ProbeArray;
use self::probes::{Behaviour, Prober};
use super::context::Context;
use super::definition::{Definition, Role};
use super::harm::refusal;
use super::release::Release;
use super::written::Wording;
use crate::asm::Options;
use crate::asm::encoding::{ClassSizes, Encoder, FrameSource};
use crate::classfile::numbers::JAVA_6;
use crate::classfile::{Body, Class, Error};
use crate::dataflow::Halt;

pub(super) const DEFINITION: Definition = Definition {
    name: "jacoco",
    title: "JaCoCo",
    summary: "adds probes, which lengthen methods and jumps and fill the constant pool",
    role: Role::PostProcessor,
    releases: &[
        Release::new("0.8.5", (7, 2, 0)),
        Release::new("0.8.6", (8, 0, 1)).reading_up_to(16),
        Release::new("0.8.7", (9, 1, 0)),
        Release::new("0.8.8", (9, 2, 0)).reading_up_to(19),
        Release::new("0.8.9", (9, 5, 0)),
        Release::new("0.8.10", (9, 5, 0)),
        Release::new("0.8.11", (9, 6, 0)),
        Release::new("0.8.12", (9, 7, 0)),
        Release::new("0.8.13", (9, 8, 0)),
        Release::new("0.8.14", (9, 9, 0)),
        Release::new("0.8.15", (9, 10, 1)),
        Release::new("0.8.16", (9, 11, 1)),
    ],
    assess,
};

const WORDING: Wording = Wording {
    growth: "its probes take",
    for_method: "split the method, or add the class to JaCoCo's excludes",
    for_class: "split the class, or add it to JaCoCo's excludes",
};

fn assess(context: &mut Context<'_, '_>) {
    if !context.reads_version() {
        return;
    }
    if is_instrumented(context.class) {
        let remedy = "give JaCoCo the original class, or exclude this one";
        context.report(None, refusal("the class is instrumented already".into(), remedy));
    } else if has_subroutines(context) || !context.sizes.has_room_for::<ceiling::Probes>() {
        context.report_written(
            write(context.class, context.release, context.replayer.options),
            &WORDING,
        );
    }
}

/// JaCoCo inlines subroutines, and no ceiling allows for that. Classes after Java 6 may have none.
fn has_subroutines(context: &Context<'_, '_>) -> bool {
    let Context { class, all_methods, .. } = context;
    let uses_them = |method| Body::of(method).is_ok_and(|body| body.uses_subroutines);
    class.major_version <= JAVA_6
        && match all_methods.len() == class.methods().len() {
            true => context.methods.iter().any(|(_, metrics)| metrics.has_subroutines()),
            // A method that the user's filter leaves out still adds to the class.
            false => class.methods().any(uses_them),
        }
}

fn is_instrumented(class: &Class<'_>) -> bool {
    let is_added =
        |name: &[u8]| name == array::FIELD.as_bytes() || name == array::METHOD.as_bytes();
    class.methods().any(|method| is_added(method.entry.name))
        || class.field_infos().any(|field| class.pool.utf8(field.name).is_some_and(is_added))
}

pub(super) fn write(
    class: &Class<'_>,
    release: &Release,
    options: Options,
) -> Result<ClassSizes, Error> {
    let [.., patch] = release.numbers();
    let behaviour = Behaviour {
        new_locals: if patch >= 11 { 2 } else { 1 },
        sees_line_zero: matches!(patch, 9 | 10),
    };
    instrument(class, behaviour, options).map_err(Error::from)
}

fn instrument<'a>(
    class: &'a Class<'a>,
    behaviour: Behaviour,
    options: Options,
) -> Result<ClassSizes, Halt> {
    let mut encoder = Encoder::with_same_pool(class, options)?;
    let mut prober = Prober::new(&mut encoder, behaviour);
    let (mut body, mut methods) = (Body::default(), Vec::new());
    for method in class.methods() {
        body.decode_attribute(method, method.code_attribute())?;
        let code = prober.encoder.read(method, &body, true)?;
        let probed = match body.uses_subroutines {
            true => subroutines::inline(&code, &mut prober.encoder.budget)?
                .map(|inlined| prober.probe_method(&inlined)),
            false => Some(prober.probe_method(&code)),
        };
        methods.push((method, probed.transpose()?.ok_or_else(|| code.without_contents())));
    }
    // The code that fetches the array states the number of probes, so it can only be made now.
    let probes = prober.count;
    let mut array = ProbeArray::new(&mut encoder, class, probes);
    for (method, probed) in methods {
        let original_bytes = method.header().code.len();
        match probed {
            Ok(mut probed) => {
                array.add_prologue(&mut probed.code, method.entry.name, probed.array);
                array.encoder.write(probed.code, original_bytes, 0, FrameSource::Expanded)?;
            }
            Err(refused) => array.encoder.refuse(refused, original_bytes)?,
        }
    }
    array.add_members()?;
    encoder.finish()
}
