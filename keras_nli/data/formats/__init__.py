"""A reader for each file format. Each yields numbered rows of named columns."""
