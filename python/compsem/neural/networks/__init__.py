"""Tree networks, sequence baselines and their embeddings."""
