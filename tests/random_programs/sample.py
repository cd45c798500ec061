"""TensorFlow's answers to a few programs, each filed under its seed with a digest of its source."""

import json
from hashlib import sha256
from pathlib import Path

import numpy as np

PATH = Path(__file__).with_name("sample.json")


def digest(text):
    return sha256(text.encode()).hexdigest()[:16]


def save(programs):
    """Takes each program's seed, source and answer."""
    rows = []
    for seed, source, answer in programs:
        # Going through text keeps only the digits that a float32 has.
        arrays = {name: [value.dtype.name, value.astype(str).astype(float).tolist()] for name, value in answer.items()}
        rows.append(json.dumps([seed, digest(source), arrays], separators=(",", ":")))
    PATH.write_text("[\n" + ",\n".join(rows) + "\n]\n", encoding="utf-8")


def load():
    """Each seed -> its source's digest, and the answer."""
    return {
        seed: (recorded, {name: np.array(values, dtype) for name, (dtype, values) in arrays.items()})
        for seed, recorded, arrays in json.loads(PATH.read_text(encoding="utf-8"))
    }
