"""Check that the sides do the same work: an equal loss can hide a skipped update. run.py starts this for each side.

The first side to come, the reference, saves its variables after ten steps. Later sides print which of theirs differ.
The third loss is compared too, and a name that ends in " without dropout" runs with dropout off.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import workloads
from worker import TF1_API, prepared

# TensorFlow's float32 rounding puts one input of this model's second Relu on the other side of 0. Ten steps later it
# is 2% from its own float64 result, and minigraph is within 0.02% of that.
LOOSER = {"convnet_with_batch_norm": 5e-2}


def graph_variables():
    sess = workloads.latest_session
    return sess.run({variable.name: variable for variable in sess.graph.get_collection("variables")}) if sess else {}


def allowed_distance(name, start, end):
    """A hundredth of the way that a variable has moved, plus float32's rounding and underflow."""
    return LOOSER.get(name, 1e-2) * distance(start, end) + 1e-6 * distance(0, end) + 1e-30


def distance(a, b):
    return np.linalg.norm(np.subtract(a, b, dtype="float64"))


def differing(values, reference):
    def agrees(value, expected, allowed):
        return np.shape(value) == np.shape(expected) and distance(value, expected) <= allowed

    shared = values.keys() & reference.keys()
    return sorted((values.keys() | reference.keys()) - {key for key in shared if agrees(values[key], *reference[key])})


def check(side, name, file):
    workloads.latest_session = None
    name, without_dropout, _ = name.partition(" without dropout")
    context, make_step = prepared(side, name, **({"keep": 1.0} if without_dropout else {}))
    with context:
        step = make_step()
        if not step:
            return []
        start = graph_variables()
        loss = [float(step()) for _ in range(10)][2]
        end = graph_variables()
    if not file.exists():
        reference = {key: (value, allowed_distance(name, start.get(key, 0), value)) for key, value in end.items()}
        file.write_bytes(pickle.dumps((reference, loss)))
        return []
    reference, expected_loss = pickle.loads(file.read_bytes())
    if side not in TF1_API:  # only the parameters match up: they are the graph's first variables, in order
        end = dict(zip(reference, step.parameters()))
        reference = {key: reference[key] for key in end}
    return differing({**end, "the loss": loss}, {**reference, "the loss": (expected_loss, 2e-3 * abs(expected_loss))})


def main(side, folder, *names):
    same_model = {"whole_process": "polynomial_100_points"}
    print(json.dumps({name: check(side, same_model.get(name, name), Path(folder, name)) for name in names}))


if __name__ == "__main__":
    main(*sys.argv[1:])
