"""The checks of `watch` and its agent, in real JVMs."""
