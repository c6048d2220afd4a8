"""Parsed text: `Document`, spaCy as a parser, and CoNLL-U."""
