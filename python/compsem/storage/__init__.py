"""The saved-file format, atomic writes, work directories and the overwrite rule."""
