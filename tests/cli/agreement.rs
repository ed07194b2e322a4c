//! Every command says the same about a method.
