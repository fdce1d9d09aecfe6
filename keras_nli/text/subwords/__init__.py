"""A pretrained encoder's subword tokenizer.

`tokenizer` runs the encoder's own tokenizer.json through the `tokenizers` library, for training and
prediction, and imports no TensorFlow. `graph` reproduces it in graph operations, for a SavedModel.
`legacy` is for old runs. All give the tokenizer's ids plus 1, so that 0 can be padding.
"""
