"""Training of a resolver."""
