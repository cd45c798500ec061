"""Record TensorFlow 1.15.5's signature for each public name: `python signatures.py`, on a Python that has it.

The names come from docs/api.md and the classes below. tests/test_signatures.py compares ours with the record.
"""

import inspect
import json
import re
from functools import reduce
from pathlib import Path

RECORD = Path(__file__).with_name("signatures.json")
CLASSES = (
    "Graph Operation Session Tensor TensorShape Variable VariableScope summary.FileWriter train.Optimizer train.Saver"
)
CLASSES += " FIFOQueue TextLineReader train.Coordinator train.QueueRunner train.MonitoredSession"
CLASSES += " train.ExponentialMovingAverage data.Dataset data.Iterator"


def find(module, path):
    return reduce(getattr, path.split("."), module)


def public_names():
    page = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    for label, names in re.findall(r"^\| (\w|`tf\.[\w.]+`) \| (`.*) \|$", page, re.MULTILINE):
        for name in re.findall(r"`(\w+)`", names):
            yield name if len(label) == 1 else f"{label[4:-1]}.{name}"


def shown(default):
    if default is inspect.Parameter.empty:
        return "required"
    if default is None or type(default) in (bool, int, float, str):
        return repr(default)
    return getattr(default, "name", "an object").lower()


def parameters(function):
    """[[name, default]] for what can be passed by position or keyword."""
    found = inspect.signature(function).parameters.values()
    return [[p.name, shown(p.default)] for p in found if p.kind is p.POSITIONAL_OR_KEYWORD and p.name != "self"]


def main():
    import tensorflow as tf
    from tensorflow.python.util import tf_decorator

    methods = [f"{cls}.{name}" for cls in CLASSES.split() for name in dir(find(tf, cls)) if name[0] != "_"]
    rows = []
    for path in [*public_names(), *methods]:
        try:
            found = find(tf, path)
            found = tf_decorator.unwrap(found.__init__ if inspect.isclass(found) else found)[1]
            rows.append(f"{json.dumps(path)}: {json.dumps(parameters(found))}")
        except (AttributeError, TypeError, ValueError):  # minigraph's own, or not a function
            continue
    RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
