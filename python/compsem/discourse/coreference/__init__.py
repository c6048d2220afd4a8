"""Coreference resolution: pronouns, and the chains of mentions that they belong to."""
