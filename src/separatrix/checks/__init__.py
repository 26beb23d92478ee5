"""Exact checks of evidence. Nothing here imports a solver."""
