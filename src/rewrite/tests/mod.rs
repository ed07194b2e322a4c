//! Methods assembled by hand, for the corners that the fixtures do not reach.

mod checker;
mod jumps;
mod obstacles;
mod pins;
mod retention;
mod sample;
mod slots;
