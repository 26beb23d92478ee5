"""The perceptron rule, and the one engine that trains networks."""
