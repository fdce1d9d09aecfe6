# A small IEMLRN on synthetic scenes. It downloads nothing.
#   keras-nli fit iemlrn_demo
data:
  train: demo:train
  validation: demo:dev
  test: {demo: "demo:test"}
text:
  width: 32
images:
  folder: demo:images
  backbone: color_grid
  size: 64
  pool: 2
model:
  name: iemlrn
  units: 48
  attention_units: 16
  classifier_units: 64
  character_filters: 16
  dropout: 0.1
  penalty: 0.001
train:
  epochs: 4
  batch_size: 32
  learning_rate: 3e-3
  decay_rate: 0.9
  patience: null
  clip_norm: 5
