# SNLI, its hard and lexical test sets, and GloVe. All are downloaded on first use.
data:
  train: snli:train
  validation: snli:dev
  test: {full: "snli:test", hard: "snli:hard", lexical: breaking_nli}
text:
  vectors: glove.840B.300d
train:
  optimizer: adam  # As in most of the papers. A recipe whose paper used another names it.
