"""Makes predictions with a trained run or a pretrained model."""

RUNTIMES = ("auto", "keras", "onnx")
