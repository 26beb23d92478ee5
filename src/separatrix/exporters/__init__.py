"""Models and proofs, in formats that other programs read."""
