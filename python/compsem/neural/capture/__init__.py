"""Batches of a fixed shape, and the CUDA graphs that replay a step on them."""
