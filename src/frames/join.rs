//! Where two types meet: their nearest common superclass.

use super::error::{Fault, FrameErrorKind};
use super::hierarchy::{Hierarchy, HierarchyError};
use super::type_pool::TypePool;
use super::value::{Flat, NameId, Type};
use crate::classfile::pool;
use crate::dataflow::Lattice;

const OBJECT: NameId = NameId(0);
/// No real class is this deep, so a hierarchy that gets here goes round or never ends.
const MAX_DEPTH: usize = 4096;
/// The units of work for a question to the hierarchy, apart from the length of the answer.
const QUESTION: usize = 100;

/// The solver's join cannot fail, so this notes a failure and the work done for its caller to collect.
pub(super) struct Joiner<'h> {
    /// Without one, different classes meet as `Object`.
    hierarchy: Option<&'h dyn Hierarchy>,
    pub work: usize,
    pub failure: Option<Fault>,
    /// Where the joins of one send give up, so that the budget stops them in time.
    max_work: usize,
}

impl<'h> Joiner<'h> {
    pub fn new(hierarchy: Option<&'h dyn Hierarchy>, max_work: u64) -> Self {
        Self {
            hierarchy,
            work: 0,
            failure: None,
            max_work: max_work.try_into().unwrap_or(usize::MAX),
        }
    }

    #[inline]
    pub fn join(&mut self, types: &mut TypePool<'_>, a: Type, b: Type) -> Type {
        let flat = Flat.join(a, b);
        if a == b || flat.element() != Type::OBJECT || a.dimensions() != b.dimensions() {
            return flat;
        }
        match (self.hierarchy, a.name(), b.name()) {
            (Some(hierarchy), Some(first), Some(second))
                if first != OBJECT
                    && second != OBJECT
                    && self.failure.is_none()
                    && self.work <= self.max_work =>
            {
                let common = self.common_superclass(hierarchy, types, [first, second]);
                let common =
                    common.map_err(|kind| self.failure = Some(kind.into())).unwrap_or(OBJECT);
                Type::class(common).array(a.dimensions()).unwrap_or(flat)
            }
            _ => flat,
        }
    }

    /// Climbs from both classes in turn, so that little above the answer is asked about, and a class
    /// that is missing up there does no harm.
    fn common_superclass(
        &mut self,
        hierarchy: &dyn Hierarchy,
        types: &mut TypePool<'_>,
        classes: [NameId; 2],
    ) -> Result<NameId, FrameErrorKind> {
        types.searches += 2;
        let marks = [types.searches, types.searches + 1];
        let (mut climbers, mut missing) = (classes.map(Some), None);
        (0..2).for_each(|side| types.names[classes[side].0 as usize].mark = marks[side]);
        for side in (0..2 * MAX_DEPTH).map(|turn| turn % 2) {
            self.work += 1;
            if let Some(class) = climbers[side].take().filter(|&class| class != OBJECT) {
                climbers[side] = self.superclass(hierarchy, types, class)?;
                let Some(above) = climbers[side] else {
                    missing.get_or_insert(class);
                    continue;
                };
                if std::mem::replace(&mut types.names[above.0 as usize].mark, marks[side])
                    == marks[1 - side]
                {
                    return Ok(above);
                }
            } else if let (None, Some(class)) = (climbers[1 - side], missing) {
                return Err(FrameErrorKind::MissingClass(pool::text(types.text(class)).into()));
            }
        }
        let class = climbers[0].or(climbers[1]).unwrap_or(classes[0]);
        let reason = "its superclasses never lead to java/lang/Object".into();
        Err(FrameErrorKind::Hierarchy { class: pool::text(types.text(class)).into(), reason })
    }

    fn superclass(
        &mut self,
        hierarchy: &dyn Hierarchy,
        types: &mut TypePool<'_>,
        class: NameId,
    ) -> Result<Option<NameId>, FrameErrorKind> {
        if let Some(known) = types.names[class.0 as usize].superclass {
            return Ok(Some(known));
        }
        let name = pool::text(types.text(class));
        self.work += QUESTION + name.len();
        let found = if Type::class(class) == types.this {
            types.superclass_name().map(Into::into)
        } else {
            let failed = |error: HierarchyError| FrameErrorKind::Hierarchy {
                class: name.to_string(),
                reason: error.to_string(),
            };
            let answer = hierarchy.superclass(&name).map_err(failed)?;
            answer.map(|name| simd_cesu8::mutf8::encode(&name).into_owned().into())
        };
        let found = found.map(|name| types.intern(name));
        types.names[class.0 as usize].superclass = found;
        Ok(found)
    }
}
