"""Components that coreference resolution and RST parsing share."""
