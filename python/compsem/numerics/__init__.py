"""Array aliases, norms, statistics and dense linear algebra."""
