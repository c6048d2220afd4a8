"""Rhetorical structure."""
