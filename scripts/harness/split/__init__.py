"""The checks of `fix --split`: the programs that it is given, and the judges of what it writes."""
