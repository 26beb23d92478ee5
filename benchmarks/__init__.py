"""Every figure that the docs quote. Run `python -m benchmarks` from the checkout."""
