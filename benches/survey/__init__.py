"""One table of every feature, through Python and the command line, beside its peer."""
