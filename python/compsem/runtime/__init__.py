"""Argument validation, resource limits, threads, devices, progress and executors."""
