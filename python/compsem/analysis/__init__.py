"""Group comparison and alignment of spaces."""
