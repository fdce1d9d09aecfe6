# The Neural Semantic Encoder (Munkhdalai and Yu 2016a).
#   keras-nli fit nse_snli
extends: base/snli.yaml
model: {name: nse}
train: {epochs: 40, batch_size: 128, learning_rate: 3e-4, clip_norm: 15, l2: 1.5e-5}  # A weight decay of 3e-5.
