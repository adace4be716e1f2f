"""The paper's tables and analyses, computed from the cached samples."""
