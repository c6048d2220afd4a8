"""Readers of the published test sets."""
