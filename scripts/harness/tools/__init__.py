"""Runs real kotlinc, groovyc, PIT and Kover on generated sources."""
