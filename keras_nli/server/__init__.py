"""The server behind `keras-nli serve`, which sees only an `Engine` and imports no TensorFlow."""
