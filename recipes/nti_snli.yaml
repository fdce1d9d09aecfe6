# Neural Tree Indexers with full tree matching (Munkhdalai and Yu 2016b).
#   keras-nli fit nti_snli
extends: base/snli.yaml
model: {name: nti}
train: {learning_rate: 3e-4, clip_norm: 40, l2: 1.5e-5}  # A weight decay of 3e-5.
