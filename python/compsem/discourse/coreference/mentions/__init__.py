"""Mention detection and mention attributes."""
