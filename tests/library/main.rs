//! Tests of the public library, which need none of the command line's features.

#[path = "../common/assembler.rs"]
mod assembler;
#[path = "../common/costly.rs"]
mod costly;
#[path = "../common/exercise.rs"]
mod exercise;
#[path = "../common/exercise_analyses.rs"]
mod exercise_analyses;
#[path = "../common/exercise_reframing.rs"]
mod exercise_reframing;
#[path = "../common/random_methods.rs"]
mod random_methods;
mod support;
#[path = "../common/written_row.rs"]
mod written_row;

mod analysis;
mod budgets;
mod check;
mod editing;
mod fix;
mod graphs;
mod instructions;
mod layers;
mod mutations;
mod oracle;
mod oversized;
mod reader;
mod reframing;
mod released_programs;
mod splitting;
mod typed_frames;
mod written;
