"""Replacement of pronouns with noun phrases, in grammatical English."""
