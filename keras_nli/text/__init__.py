"""Turns raw sentences into a model's inputs, and learns the vocabulary and tagger for that.

A *token* is a word or punctuation mark from `treebank`. A *subword* comes from a pretrained
encoder's tokenizer; stored runs and models' inputs call subwords `pieces`.
"""
