"""Reference implementations, Hypothesis strategies and other helpers of the tests."""
