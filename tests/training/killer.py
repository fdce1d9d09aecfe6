"""Trains a recipe to its end, killing it ten times on the way. Prints where each kill fell."""

import json
import multiprocessing
import random
import signal
import sys
import time
from pathlib import Path

from keras_nli import fit  # Imported once, so that each forked child starts at once.


def progress(run):
    return max((file.name for file in run.glob("checkpoints/step-*")), default="")


def main(recipe, run, *overrides):
    chance, places = random.Random(0), []

    def start():
        child = multiprocessing.get_context("fork").Process(
            target=fit, args=(recipe, overrides), kwargs={"out": run, "resume": True}
        )
        child.start()
        return child

    for kill in range(10):
        before, child = progress(run), start()
        if kill % 5 == 0:  # While it sets the run up.
            time.sleep(chance.uniform(0.3, 2))
        else:  # Some steps on, and so in a step, a checkpoint, validation or saving.
            for _ in range(chance.randint(1, 6)):
                while child.is_alive() and progress(run) == before:
                    time.sleep(0.001)
                before = progress(run)
            time.sleep(chance.uniform(0, 0.04))
        child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        places.append(progress(run))
    child = start()
    child.join()
    assert child.exitcode == 0
    print(json.dumps(places))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), *sys.argv[3:])
