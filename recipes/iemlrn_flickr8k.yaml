# IEMLRN on the SNLI pairs that are about Flickr8k's photos.
#   keras-nli fit iemlrn_flickr8k images.folder=/path/to/Flicker8k_Dataset
extends: iemlrn_custom
data:
  train: snli:train
  validation: snli:dev
  test: {full: "snli:test", hard: "snli:hard"}
images:
  folder: Flicker8k_Dataset
  required: true
  disjoint: true
train:
  epochs: 4
