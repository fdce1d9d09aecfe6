"""Zero-shot classification and claim checking, over any `Predictor`."""
