"""The programs that benches/split times. Each prints the same checksum however it is run."""
