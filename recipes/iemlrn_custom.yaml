# IEMLRN on your own pairs and photos. A tenth is held out unless you name data.validation.
#   keras-nli fit iemlrn_custom data.train=pairs.csv images.folder=photos
# The backbone needs the `pretrained` extra; images.backbone=vgg19 does not.
data:
  train: null
text:
  # Beyond English, use hf://sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2.
  vectors: hf://sentence-transformers/all-MiniLM-L6-v2
images:
  folder: null
  backbone: hf://timm/resnet18.a1_in1k
model:
  name: iemlrn
  units: 100
  dropout: 0.2
  photo_dropout: 0.1
  penalty: 0.001  # The paper's 0.01 holds the photo's weights down on a small corpus.
train:
  epochs: 20
  batch_size: 64
  learning_rate: 1e-3
  clip_norm: 5
  patience: 4
