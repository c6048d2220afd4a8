"""Timing, reporting and inputs that the suites share."""
