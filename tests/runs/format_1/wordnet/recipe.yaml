seed: 0
data:
  train: train.jsonl
  validation: dev.jsonl
  validation_share: 0.1
  test: {}
  columns: {}
  labels: null
text:
  vectors: null
  encoder: null
  width: 6
  extra_words: 50000
  min_count: 1
  max_tokens: 256
images:
  folder: null
  backbone: null
  weights: null
  size: 224
  pool: 1
  min_coverage: 0.9
  shuffle: false
model:
  name: esim_wordnet
  units: 8
  dropout: 0.0
  train_vectors: true
  attraction: 5.0
  emphasis: 10.0
  unmatched_only: true
train:
  epochs: 14
  max_steps: null
  batch_size: 16
  optimizer: lazy_adam
  learning_rate: 0.02
  encoder_learning_rate: null
  schedule: constant
  decay_rate: 1.0
  decay_steps: null
  patience: null
  metric: accuracy
  clip_norm: null
  l2: 0.0
  class_weights: null
  init_from: null
  teacher: null
  distillation:
    unlabelled: []
    re_paired: 0.0
    substituted: 0.0
    swapped: 0.0
    temperature: 1.0
    gold_weight: 0.5
  checkpoint_minutes: 5.0
  strategy: auto
  precision: float32
  xla: auto
