"""The compiled inner loops. docs/architecture.md describes their memory layout."""
