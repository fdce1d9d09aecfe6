"""The server behind `keras-nli serve`, which sees only a `Predictor` and imports no TensorFlow."""
