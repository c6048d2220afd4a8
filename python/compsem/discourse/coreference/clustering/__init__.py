"""Clustering of mentions into entities."""
