//! What the user asks for counts, and what cannot count is said.
