"""Bank files, and their generation and refinement by an LLM."""
