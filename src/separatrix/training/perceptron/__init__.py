"""The perceptron rule: in fractions for a trace, and compiled for the estimator."""
