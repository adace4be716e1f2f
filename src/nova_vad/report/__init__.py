"""The pages, their previews and their figures."""
