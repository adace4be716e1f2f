"""A results directory: its layout, lock, overwrite protection, history, and `Results`."""
