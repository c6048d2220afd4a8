"""The file formats of rhetorical trees, with a reader and a writer in each module."""
