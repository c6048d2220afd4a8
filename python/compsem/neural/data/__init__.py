"""Example readers, tokenization and tree construction."""
