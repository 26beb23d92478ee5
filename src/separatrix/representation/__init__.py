"""What an architecture can compute: separability, bounds and constructions."""
