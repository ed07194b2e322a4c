"""Tests the plugins for Maven and Gradle in real builds."""
