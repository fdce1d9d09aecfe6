#!/bin/sh
# Installs the wheel outside the checkout, with no extras and so the newest Keras, and uses it.
set -eu
checkout=$(pwd)
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT

"${PYTHON:-python3}" -m build --outdir "$place/dist" . >"$place/build.log" 2>&1 || {
    cat "$place/build.log"
    exit 1
}
cd "$place"
"${PYTHON:-python3}" -m venv venv
venv/bin/pip install --quiet dist/*.whl
export KERAS_NLI_CACHE="$place/cache"
venv/bin/keras-nli fit iemlrn_demo
venv/bin/keras-nli export runs/iemlrn_demo export
venv/bin/python -c 'import keras; print("Keras", keras.__version__)'
venv/bin/python "$checkout/tools/check_demo.py" runs/iemlrn_demo
