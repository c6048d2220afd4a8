"""The benchmark suites, one module for each area.

Each module maps suite names to functions in `SUITES`. A function takes a `BenchmarkInputs`, and its docstring is
printed as the heading of its table.
"""
