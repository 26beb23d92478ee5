"""Shows results. Nothing here solves or trains."""
