"""Prepares, augments and batches the pairs that a model is trained on."""
