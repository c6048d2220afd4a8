"""What lets results show themselves: as a page, in a notebook, and as a table."""
