"""Embedders, and the text and vector indexes. All of it can be made again from the store."""
