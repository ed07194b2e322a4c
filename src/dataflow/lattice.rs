//! What the solver needs to know about the values in a frame.

/// A join-semilattice of finite height.
///
/// The solver converges because a stored value only ever changes to its join with another, and so
/// only rises. It reaches the same frames in every order if the transfer functions are monotone
/// too, which holds on verifiable code.
pub(crate) trait Lattice: Copy + Default {
    type Value: Copy + Eq + Default + std::fmt::Debug;

    /// The value of a slot that cannot be used: unset on some path, or set to conflicting types.
    const TOP: Self::Value;

    /// The least upper bound of two values that differ.
    fn join_distinct(self, a: Self::Value, b: Self::Value) -> Self::Value;

    #[inline]
    fn join(self, a: Self::Value, b: Self::Value) -> Self::Value {
        if a == b || a == Self::TOP { a } else { self.join_distinct(a, b) }
    }
}
