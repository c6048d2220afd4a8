"""The structure of Markdown, transcripts and other text that is not only prose."""
