"""The networks of the pretrained encoders, and the parts that they share."""
