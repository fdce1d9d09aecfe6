# A budget that two cores can afford: three passes over a fifth of SNLI, with the same optimizer for
# every system. Word vectors have a third of their width, as do systems of over a million parameters.
overrides:
  data.train: {path: "snli:train", weight: 0.2}
  text.vectors: hf://sentence-transformers/all-MiniLM-L6-v2
  text.width: 100
  train.epochs: 3
  train.max_steps: null
  train.patience: null
  train.batch_size: 64
  train.optimizer: lazy_adam
  train.learning_rate: 3e-3
  train.schedule: linear
  train.decay_rate: 1
  train.clip_norm: 5
options:  # So short a run needs less dropout.
  att_lstm: {dropout: 0.1}
  btree_lstm: {units: 100, operator_units: 21, aggregator_units: 67, dropout: 0.1}
  cenn: {dropout: 0.1}
  decomposable: {dropout: 0.1}
  distance_attention: {classifier_units: 100}
  esim: {units: 100, dropout: 0.2}
  gated_attention: {units: 100, character_filters: 33, dropout: 0.1}
  gru: {units: 340, dropout: 0.1}
  iemlrn: {dropout: 0.1}  # It keeps its full width.
  inner_attention: {units: 100, classifier_units: 85, dropout: 0.1}
  lstm: {units: 100, classifier_units: 340}
  lstmn: {units: 150, dropout: 0.1}
  mlstm: {units: 100, dropout: 0.1}
  nse: {classifier_units: 340, dropout: 0.1}
  nti: {units: 100, classifier_units: 340, dropout: 0.1}
  reread_lstm: {units: 100, dropout: 0.1}
  spinn_pi: {units: 100, tracker_units: 20, classifier_units: 340}
  tree_cnn: {units: 100, classifier_units: 67, dropout: 0}
  tree_esim: {units: 100, dropout: 0.2}
rows:
  - {name: Hypothesis alone, recipe: iemlrn_hypothesis_only_no_photo_snli}
