"""Texts as vectors: pretrained models, and their combination with word features."""
