# ESIM (Chen et al. 2017) on SNLI.
#   keras-nli fit esim_snli
extends: base/snli.yaml
model:
  name: esim
  units: 300
  dropout: 0.5
train:
  epochs: 30
  batch_size: 32
  optimizer: adam
  learning_rate: 4e-4
  clip_norm: 10
  schedule: halve_and_roll_back
  patience: 8
