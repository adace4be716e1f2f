"""The lab-wide directory of frame embeddings, and the format of its entries."""
