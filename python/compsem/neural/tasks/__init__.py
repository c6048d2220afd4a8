"""Task models for sentences and sentence pairs."""
