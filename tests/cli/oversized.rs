//! Methods that are too large for a class, as the agent hands them over.
