"""Files, expressions, frames and other libraries' models, as core values."""
