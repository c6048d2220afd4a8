"""Embedding regression: how the contexts of a word depend on the metadata of its documents."""
