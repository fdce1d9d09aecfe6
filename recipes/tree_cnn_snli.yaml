# Tree-based convolution (Mou et al. 2016).
#   keras-nli fit tree_cnn_snli
extends: base/snli.yaml
model: {name: tree_cnn}
train: {batch_size: 50, optimizer: sgd, learning_rate: 0.1, clip_norm: 5}  # The last two are ours.
