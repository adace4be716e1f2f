"""The weights of a vision-language model, and its image and text towers."""
