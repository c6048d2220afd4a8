"""Block CSR matrices in memory or on disk, and their truncated SVD."""
