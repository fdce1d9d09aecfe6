# The WordNet model, taught by a transformer.
# Its settings were chosen for 64,000 training pairs.
#   keras-nli fit esim_distilled_snli
extends: esim_wordnet_snli
text:
  vectors: hf://sentence-transformers/all-MiniLM-L6-v2
model:
  dropout: 0.1
train:
  teacher: hf://cross-encoder/nli-MiniLM2-L6-H768
  distillation: {re_paired: 0.4, substituted: 0.25, swapped: 0.2, temperature: 2, gold_weight: 0.2}
  epochs: 5
