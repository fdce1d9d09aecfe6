# ESIM on your own pairs. A tenth is held out unless you name data.validation.
#   keras-nli fit esim_custom data.train=pairs.csv
data:
  train: null
text:
  # With null, vectors are learned from your pairs alone. Beyond English, use
  # hf://sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2.
  vectors: hf://sentence-transformers/all-MiniLM-L6-v2
model:
  name: esim
  units: 200
  dropout: 0.3
train:
  epochs: 20
  batch_size: 32
  learning_rate: 1e-3
  clip_norm: 10
  patience: 4
