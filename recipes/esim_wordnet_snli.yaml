# ESIM with WordNet's relations between the words of the two sentences (after Chen et al. 2018).
# Its settings were chosen for 64,000 training pairs.
#   keras-nli fit esim_wordnet_snli
extends: esim_snli
model:
  name: esim_wordnet
  units: 200
  dropout: 0.3
train:
  epochs: 3
  batch_size: 64
  optimizer: lazy_adam
  learning_rate: 2e-3
  schedule: linear
