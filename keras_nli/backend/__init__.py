"""Adapts TensorFlow and Keras to our use: threads, `.keras` files and SavedModel paths."""
