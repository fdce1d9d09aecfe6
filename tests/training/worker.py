"""Trains as one process of a test, and prints a digest of each local replica's weights."""

import hashlib
import json
import os
import signal
import sys

import tensorflow as tf

from keras_nli import fit
from keras_nli.training.loop import Loop
from keras_nli.training.state import State

if devices := int(os.environ.get("DEVICES", 0)):
    logical = [tf.config.LogicalDeviceConfiguration()] * devices
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], logical)

run, after_step = Loop.run, State.after_step


def run_and_report(loop, *arguments):
    run(loop, *arguments)
    local = loop.steps.strategy.experimental_local_results
    copies = zip(*(local(weight.value) for weight in loop.steps.model.weights), strict=True)
    digests = [
        hashlib.sha256(b"".join(w.numpy().tobytes() for w in copy)).hexdigest() for copy in copies
    ]
    print(json.dumps(digests))


def die_if_asked(state, *arguments):
    after_step(state, *arguments)
    if state.step == int(os.environ.get("DIE_AT", 0)):
        os.kill(os.getpid(), signal.SIGKILL)


Loop.run, State.after_step = run_and_report, die_if_asked
fit(sys.argv[1], sys.argv[3:], out=sys.argv[2], resume=True)
