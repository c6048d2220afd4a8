"""`Space` and its weighting, projection and search."""
