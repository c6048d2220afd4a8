"""Counts, their weighting and reduction, and the spaces that result."""
