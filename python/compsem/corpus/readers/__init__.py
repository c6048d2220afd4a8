"""Readers that turn files, tables and Python objects into text sources."""
