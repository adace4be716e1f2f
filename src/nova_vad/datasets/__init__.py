"""Finding videos, and reading their labels."""
