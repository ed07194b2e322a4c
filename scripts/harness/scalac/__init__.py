"""Runs real scalac on generated sources."""
