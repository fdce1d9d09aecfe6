"""Trains every row of a published results table, and compares the results with the paper's."""
