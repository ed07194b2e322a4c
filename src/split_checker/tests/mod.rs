mod cases;
mod notation;
