//! Where superclasses come from.

/// Why a [`Hierarchy`] could not answer, such as an unreadable jar.
pub type HierarchyError = Box<dyn std::error::Error + Send + Sync>;

/// Knows the superclass of each class. Interfaces play no part, as a verifier takes any object for
/// any interface.
///
/// A closure from `&str` to `Option<String>` is a hierarchy. It is asked only when two different
/// classes meet in one slot, and never about `java/lang/Object`, an array, or the class whose
/// frames are being computed. A superclass is remembered until that class is done.
pub trait Hierarchy {
    /// The superclass of `class`, both as internal names such as `java/util/ArrayList`. That of an
    /// interface is `java/lang/Object`. `None` if the class is unknown, which becomes
    /// [`FrameErrorKind::MissingClass`](super::FrameErrorKind::MissingClass) if it is needed.
    ///
    /// # Errors
    /// If the class may exist but cannot be read.
    fn superclass(&self, class: &str) -> Result<Option<String>, HierarchyError>;

    /// A hierarchy that asks `fallback` about the classes that this one does not know.
    ///
    /// ```
    /// use jvmframes::frames::Hierarchy;
    ///
    /// let own = |class: &str| (class == "demo/Circle").then(|| "demo/Shape".to_string());
    /// let lenient = own.or(|_: &str| Some("java/lang/Object".to_string()));
    /// assert_eq!(lenient.superclass("demo/Circle")?.unwrap(), "demo/Shape");
    /// assert_eq!(lenient.superclass("demo/Other")?.unwrap(), "java/lang/Object");
    /// # Ok::<(), jvmframes::frames::HierarchyError>(())
    /// ```
    fn or<H: Hierarchy>(self, fallback: H) -> impl Hierarchy
    where
        Self: Sized,
    {
        Fallback(self, fallback)
    }
}

impl<F: Fn(&str) -> Option<String>> Hierarchy for F {
    fn superclass(&self, class: &str) -> Result<Option<String>, HierarchyError> {
        Ok(self(class))
    }
}

struct Fallback<A, B>(A, B);

impl<A: Hierarchy, B: Hierarchy> Hierarchy for Fallback<A, B> {
    fn superclass(&self, class: &str) -> Result<Option<String>, HierarchyError> {
        self.0.superclass(class)?.map_or_else(|| self.1.superclass(class), |found| Ok(Some(found)))
    }
}
