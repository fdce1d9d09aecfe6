# Zhang et al.'s Table II, Table IV and Figure 4 on the SNLI pairs about Flickr8k's photos, with
# every layer at about a quarter of its width, so that two cores run it in an hour.
#   keras-nli reproduce flickr8k_small images.folder=/path/to/Flicker8k_Dataset
title: Zhang et al. 2018 on Flickr8k, at a quarter of the width
main: iemlrn_snli
overrides:
  data.test: {full: "snli:test", hard: "snli:hard"}
  text.vectors: hf://sentence-transformers/all-MiniLM-L6-v2
  text.width: 100
  images.folder: Flicker8k_Dataset
  images.backbone: hf://timm/resnet18.a1_in1k
  images.required: true
  images.disjoint: true
  train.epochs: 3
  train.batch_size: 64
  train.optimizer: lazy_adam
  train.learning_rate: 3e-3
  train.schedule: linear
  train.decay_rate: 1
  train.clip_norm: 5
  model.dropout: 0.1
options:
  iemlrn: {units: 50, attention_units: 16, classifier_units: 50, character_filters: 25, penalty: 0.001}
  lstm: {units: 75, classifier_units: 256}
  inner_attention: {units: 75, classifier_units: 64}
  cenn: {units: 64}
  gated_attention: {units: 75, character_filters: 25}
  distance_attention: {classifier_units: 75}
  nic: {units: 128, classifier_units: 50}
  mrnn: {units: 64, multimodal_units: 128, classifier_units: 50}
rows:
  - {name: IEMLRN, recipe: iemlrn_snli}
  # Figure 4, with controls
  - {name: No photo, recipe: iemlrn_no_photo_snli}
  - {name: Shuffled photos, recipe: iemlrn_shuffled_photos_snli}
  - {name: Hypothesis and photo, recipe: iemlrn_hypothesis_only_snli}
  - {name: Hypothesis alone, recipe: iemlrn_hypothesis_only_no_photo_snli}
  # Table IV
  - {name: Lexical, recipe: iemlrn_lexical_snli}
  - {name: Phrase, recipe: iemlrn_phrase_snli}
  - {name: Sentence, recipe: iemlrn_sentence_snli}
  - {name: Lexical and phrase, recipe: iemlrn_lexical_phrase_snli}
  - {name: Lexical and sentence, recipe: iemlrn_lexical_sentence_snli}
  - {name: Phrase and sentence, recipe: iemlrn_phrase_sentence_snli}
  # Table II
  - {name: LSTM encoders, recipe: lstm_snli}
  - {name: Inner attention, recipe: inner_attention_snli}
  - {name: CENN, recipe: cenn_snli}
  - {name: Gated-attention BiLSTM, recipe: gated_attention_snli}
  - {name: Distance-based self-attention, recipe: distance_attention_snli}
  - {name: CENN with image, recipe: cenn_image_snli}
  - {name: NIC, recipe: nic_snli}
  - {name: m-RNN, recipe: mrnn_snli}
  - {name: IEMLRN ensemble, recipe: iemlrn_ensemble_snli}
