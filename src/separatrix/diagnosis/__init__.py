"""Runs the experiments, and turns their evidence into a verdict."""
