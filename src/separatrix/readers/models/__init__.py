"""Other libraries' models, in our terms."""
