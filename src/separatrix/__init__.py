"""Can a network represent the data, can training find that, and does it generalize?"""

# The names live in __init__.pyi and load on first use, so a command imports only what it needs.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
