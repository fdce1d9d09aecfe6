# A text model, corrected by how well each sentence fits the photo, on your own pairs.
#   keras-nli fit grounded_custom data.train=pairs.csv images.folder=photos \
#       images.captions=captions.csv
# It starts from SigLIP's own answer. Captions are optional.
data:
  train: null
text:
  vectors: hf://sentence-transformers/all-MiniLM-L6-v2
images:
  folder: null
  captions: null
  backbone: hf://google/siglip-base-patch16-224
  pool: 2  # For 7x7 regions. With a ResNet, whose grid is that already, pass images.pool=1.
model:
  name: grounded
  base: {name: esim, units: 100, dropout: 0.3}
train:
  epochs: 10
  batch_size: 64
  learning_rate: 2e-3
  decay_rate: 0.7
  clip_norm: 5
  patience: 2
