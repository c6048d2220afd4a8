"""Metaphor, metonymy and idioms."""
