"""One module per result, each with a `render` function that returns a Rich renderable."""
