"""What the scripts share. scripts/README.md has a line for each module."""
