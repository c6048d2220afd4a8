"""Composition models."""
