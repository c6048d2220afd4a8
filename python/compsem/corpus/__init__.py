"""Text: where it is, how it splits into documents and words, and which words are kept."""
