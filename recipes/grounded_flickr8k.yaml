# Premise, hypothesis and photo, on the SNLI pairs that are about Flickr8k's photos.
#   keras-nli fit grounded_flickr8k images.folder=/path/to/Flicker8k_Dataset \
#       images.captions=/path/to/Flickr8k.token.txt
extends: grounded_custom
data:
  train: snli:train
  validation: snli:dev
  test: {full: "snli:test", hard: "snli:hard"}
images:
  folder: Flicker8k_Dataset
  captions: Flickr8k.token.txt
  required: true
  disjoint: true
train:
  epochs: 4
