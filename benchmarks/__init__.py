"""Side-by-side measurements. docs/performance.md gives the results."""
