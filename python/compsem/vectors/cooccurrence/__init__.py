"""Contexts, `Counts`, and in-memory and out-of-core counting."""
