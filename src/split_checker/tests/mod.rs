mod cases;
mod interpreter;
mod mutations;
mod notation;
