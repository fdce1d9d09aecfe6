# One block of a small transformer under IEMLRN's image-enhanced unit, on the synthetic scenes.
#   keras-nli fit cross_encoder_demo
data:
  train: demo:train
  validation: demo:dev
  test: {demo: "demo:test"}
text:
  encoder: hf://sentence-transformers/all-MiniLM-L6-v2
images:
  folder: demo:images
  backbone: color_grid
  size: 64
  pool: 2
model:
  name: cross_encoder
  blocks: 1
  units: 48
  attention_units: 16
  classifier_units: 64
train:
  epochs: 4
  batch_size: 32
  learning_rate: 3e-3
  encoder_learning_rate: 1e-4
  decay_rate: 0.9
  clip_norm: 5
  patience: null
