"""The stages after clustering: characters, quotations and their speakers."""
