# Every system that reads photos, on the synthetic scenes, where the picture matters.
#   keras-nli reproduce demo_scenes
title: The synthetic demo scenes
main: iemlrn_snli
overrides:
  data: {train: "demo:train", validation: "demo:dev", test: {demo: "demo:test"}}
  text.vectors: null
  text.width: 32
  images.folder: demo:images
  images.backbone: color_grid
  images.size: 64
  images.pool: 2
  model.units: 48
  model.dropout: 0.1
  train.epochs: 7
  train.batch_size: 32
  train.optimizer: lazy_adam
  train.learning_rate: 3e-3
  train.decay_rate: 0.9
  train.patience: null
  train.clip_norm: 5
options:  # As in iemlrn_demo.
  iemlrn: {attention_units: 16, classifier_units: 64, character_filters: 16, penalty: 0.001}
  nic: {classifier_units: 64}
  mrnn: {classifier_units: 64, multimodal_units: 96}
rows:
  - name: IEMLRN
    recipe: iemlrn_snli
  - name: Lexical
    recipe: iemlrn_lexical_snli
  - name: Phrase
    recipe: iemlrn_phrase_snli
  - name: Sentence
    recipe: iemlrn_sentence_snli
  - name: Lexical and phrase
    recipe: iemlrn_lexical_phrase_snli
  - name: Lexical and sentence
    recipe: iemlrn_lexical_sentence_snli
  - name: Phrase and sentence
    recipe: iemlrn_phrase_sentence_snli
  - name: Hypothesis and photo
    recipe: iemlrn_hypothesis_only_snli
  - name: No photo
    recipe: iemlrn_no_photo_snli
  - name: Shuffled photos
    recipe: iemlrn_shuffled_photos_snli
  - name: Hypothesis alone
    recipe: iemlrn_hypothesis_only_no_photo_snli
  - name: CENN with image
    recipe: cenn_image_snli
  - name: NIC
    recipe: nic_snli
  - name: m-RNN
    recipe: mrnn_snli
