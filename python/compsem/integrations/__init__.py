"""Adapters for scikit-learn, spaCy and gensim."""
