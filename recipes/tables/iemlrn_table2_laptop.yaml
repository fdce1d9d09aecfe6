# IEMLRN and the baselines that read no photo, on a laptop's budget. It needs no photos.
#   keras-nli reproduce iemlrn_table2_laptop
extends: base/laptop.yaml
title: Zhang et al. 2018, Table II, on a laptop
main: iemlrn_no_photo_snli
rows:
  - name: LSTM encoders
    recipe: lstm_snli
    published: {full: 80.6, hard: 58.5, lexical: 52.3}
  - name: Inner attention
    recipe: inner_attention_snli
    published: {full: 84.5, hard: 62.7, lexical: 58.6}
  - name: CENN
    recipe: cenn_snli
    published: {full: 82.1, hard: 60.4, lexical: 51.9}
  - name: Gated-attention BiLSTM
    recipe: gated_attention_snli
    published: {full: 85.5, hard: 65.5, lexical: 65.6}
  - name: Distance-based self-attention
    recipe: distance_attention_snli
    published: {full: 86.3, hard: 67.4, lexical: 68.5}
  - name: IEMLRN, without photos
    recipe: iemlrn_no_photo_snli
    published: {full: 87.5, hard: 75.4, lexical: 78.1}  # With photos.
