"""Converts a Keras model to an ONNX graph, and quantizes it."""
