//! Writes a class into an empty constant pool. Constants then come in the order in which
//! `ClassReader` visits them, and that decides which of them `ldc` can still reach.

use super::encoder::{Encoder, FrameSource};
use super::results::ClassSizes;
use crate::asm::Options;
use crate::classfile::constant_uses::constants_of;
use crate::classfile::members::{Attributes, Member, Members};
use crate::classfile::{Body, Class, Error, Method, PoolIndex};
use crate::code::Code;
use crate::dataflow::Halt;

const ANNOTATIONS: [&str; 4] = [
    "RuntimeVisibleAnnotations",
    "RuntimeInvisibleAnnotations",
    "RuntimeVisibleTypeAnnotations",
    "RuntimeInvisibleTypeAnnotations",
];

/// As `reader.accept(new ClassWriter(0), EXPAND_FRAMES)`. The count of constants is a lower bound:
/// it leaves out the names of most attributes, which come last.
pub(crate) fn write_with_new_pool(
    class: &Class<'_>,
    options: Options,
) -> Result<ClassSizes, Error> {
    write_edited(class, options, &mut |_, _, _| Ok(None))
}

/// What a tool makes of a method's code on its way to the writer: the new code, and how many bytes it
/// leaves out at its start. `None` leaves the method as it is.
type Edit<'e, 'a> =
    &'e mut dyn FnMut(&mut Encoder<'a>, Method<'a>, &Code) -> Result<Option<(Code, u32)>, Halt>;

/// As [`write_with_new_pool`], with a visitor between the reader and the writer.
pub(crate) fn write_edited<'a>(
    class: &'a Class<'a>,
    options: Options,
    edit: Edit<'_, 'a>,
) -> Result<ClassSizes, Error> {
    write(class, options, edit).map_err(Error::from)
}

fn write<'a>(
    class: &'a Class<'a>,
    options: Options,
    edit: Edit<'_, 'a>,
) -> Result<ClassSizes, Halt> {
    let mut visit = Visit { encoder: Encoder::with_new_pool(class, options), class };
    let attributes = class.attributes();
    visit.constants([class.this_class])?;
    visit.attributes(attributes, &["Signature"])?;
    visit.constants(class.supertypes())?;
    visit.attributes(attributes, &["SourceFile", "NestHost", "EnclosingMethod"])?;
    visit.attributes(attributes, &ANNOTATIONS)?;
    visit.attributes(attributes, &["NestMembers", "PermittedSubclasses", "InnerClasses"])?;
    let components =
        Members::of_record(attributes.named("Record", &class.pool).unwrap_or_default());
    for field in components.chain(class.field_infos()) {
        visit.member(field, &["Signature", "ConstantValue"])?;
    }
    let (mut with_code, mut body) = (class.methods(), Body::default());
    for declared in class.method_infos() {
        visit.member(
            declared,
            &["Signature", "Exceptions", "MethodParameters", "AnnotationDefault"],
        )?;
        let of_parameters =
            ["RuntimeVisibleParameterAnnotations", "RuntimeInvisibleParameterAnnotations"];
        visit.attributes(declared.attributes, &of_parameters)?;
        let has_code = declared.attributes.named("Code", &class.pool).is_some();
        let Some(method) = has_code.then(|| with_code.next()).flatten() else { continue };
        body.decode_attribute(method, method.code_attribute())?;
        let code = visit.encoder.read(method, &body, true)?;
        let (code, skipped_bytes) = match edit(&mut visit.encoder, method, &code)? {
            Some(edited) => edited,
            None => visit.encoder.hold(&code).map(|()| (code, 0))?,
        };
        visit.encoder.write(code, body.code.len(), skipped_bytes, FrameSource::Expanded)?;
        for attribute in body.attributes() {
            let name = class.pool.utf8(attribute.name).and_then(|name| str::from_utf8(name).ok());
            visit.constants(constants_of(name.unwrap_or_default(), attribute.contents))?;
        }
    }
    visit.encoder.finish()
}

struct Visit<'a> {
    encoder: Encoder<'a>,
    class: &'a Class<'a>,
}

impl Visit<'_> {
    fn constants(&mut self, indices: impl IntoIterator<Item = PoolIndex>) -> Result<(), Halt> {
        for index in indices.into_iter().filter(|index| index.0 != 0) {
            let symbol = self.encoder.symbols.constants.symbol(index);
            self.encoder.symbols.add(symbol)?;
        }
        Ok(())
    }

    fn attributes(&mut self, attributes: Attributes<'_>, names: &[&str]) -> Result<(), Halt> {
        names.iter().try_for_each(|name| {
            self.constants(constants_of(
                name,
                attributes.named(name, &self.class.pool).unwrap_or_default(),
            ))
        })
    }

    fn member(&mut self, member: Member<'_>, before_annotations: &[&str]) -> Result<(), Halt> {
        self.constants([member.name, member.descriptor])?;
        self.attributes(member.attributes, before_annotations)?;
        self.attributes(member.attributes, &ANNOTATIONS)
    }
}
