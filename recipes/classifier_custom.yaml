# Sorts single texts into your classes, from a few examples of each, or from an NLI model's answers.
#   keras-nli fit classifier_custom data.train=examples.csv
#   keras-nli fit classifier_custom data.train=texts.csv data.labels=[sport,business,science] \
#       train.teacher=hf://MoritzLaurer/deberta-v3-base-zeroshot-v2.0
data:
  train: null
  single_texts: true
text:
  encoder: hf://sentence-transformers/all-MiniLM-L6-v2
model:
  name: classifier
