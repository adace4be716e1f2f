"""The inputs of sampling. Each module besides `base` implements `EmbeddingSource`."""
