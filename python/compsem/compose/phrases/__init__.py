"""Phrase parsing, phrase counts and observed phrase vectors."""
