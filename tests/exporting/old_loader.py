"""Answers requests as TensorFlow Serving would. It runs in the environment of requirements.txt.

Standard input holds a pickled request for each export's folder. The answers are printed as JSON.
"""

import json
import pickle
import sys

import tensorflow as tf
import tensorflow_text  # noqa: F401 (registers its operations)


def answer(folder, request):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], folder)
        signature = graph.signature_def["serving_default"]
        inputs = {tensor.name: request[name] for name, tensor in signature.inputs.items()}
        return session.run(signature.outputs["probabilities"].name, inputs).tolist()


requests = pickle.load(sys.stdin.buffer)
answers = {folder: answer(folder, request) for folder, request in requests.items()}
print(json.dumps({"version": tf.__version__, "answers": answers}))
