#!/bin/sh
# Installs the wheel outside the checkout, with no extras and so the newest Keras, and uses it.
set -eu
checkout=$(pwd)
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT

"${PYTHON:-python3}" -m build --installer uv --outdir "$place/dist" . >"$place/build.log" 2>&1 || {
    cat "$place/build.log"
    exit 1
}
cd "$place"
"${PYTHON:-python3}" -m uv venv --quiet venv
"${PYTHON:-python3}" -m uv pip install --quiet --python venv dist/*.whl
export KERAS_NLI_CACHE="$place/cache"
venv/bin/keras-nli fit iemlrn_demo
venv/bin/keras-nli export runs/iemlrn_demo export
venv/bin/python -c 'import keras; print("Keras", keras.__version__)'
venv/bin/python "$checkout/tools/check_demo.py" runs/iemlrn_demo

# The default runtime converts a model, with no extra.
printf 'text,label\nWhere is my order?,delivery\nI was charged twice.,billing\n' >examples.csv
venv/bin/keras-nli fit classifier_custom data.train=examples.csv
venv/bin/keras-nli classify runs/classifier_custom --runtime onnx --text "My parcel is late." |
    grep '"label": "delivery"'
