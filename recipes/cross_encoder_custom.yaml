# A pretrained transformer, fine-tuned on your own pairs.
#   keras-nli fit cross_encoder_custom data.train=pairs.csv
data:
  train: null
text:
  encoder: hf://cross-encoder/nli-MiniLM2-L6-H768
model:
  name: cross_encoder
  frozen: 0.5  # The embeddings and the lower half of the blocks. null trains everything.
train:
  epochs: 3
  batch_size: 32
  micro_batch_tokens: 2048
  learning_rate: 3e-5
  decay_rate: 0.5
  clip_norm: 1
  patience: 1
