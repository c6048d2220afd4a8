"""Candidate antecedents and their scores."""
