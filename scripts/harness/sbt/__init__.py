"""Runs real sbt with the plugin."""
