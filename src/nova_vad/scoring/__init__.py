"""The stages from an embedding source to frame scores, and their intermediate files."""
