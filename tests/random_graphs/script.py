"""Building and running a script. This file also runs on Python 3.7, where it takes its scripts from a file."""

import json
import pickle
import re
import sys
import traceback

import numpy as np

RESIZINGS = ({3: 1}, {2: 4})  # other sizes to try on the axes that a placeholder leaves open


def data(seed, dtype, shape, low=None, high=None, coarse=False):
    """Floats stay away from 0 and from each other, unless `coarse` asks for zeros and ties."""
    rng = np.random.RandomState(seed)
    if dtype == "string":
        return np.array(rng.choice(["", "a", "b", "cd"], shape), "S2").astype(object)
    if dtype == "bool":
        values = rng.randint(0, 2, shape)
    elif not dtype.startswith("float"):
        values = rng.randint(*((0 if dtype[0] == "u" else -4, 5) if low is None else (low, high)), size=shape)
    elif coarse:
        values = rng.randint(-3, 4, shape) / 2
    else:
        values = rng.uniform(0.2, 1.8, shape) * rng.choice([-1, 1], shape)
    return np.array(values, dtype)


class Script:
    """A script's graph. Its results are named t0, t1 and so on, and `ys` lists what to differentiate."""

    def __init__(self, tf, source=""):
        self.tf, self.graph = tf, tf.Graph()
        self.feeds = {}
        self.xs = {}  # each input that has a gradient -> the placeholder that sets it
        helpers = ("feed", "variable", "after", "shaped", "weighted")
        self.names = {"tf": tf, "np": np, "data": data, "ys": [], **{name: getattr(self, name) for name in helpers}}
        self.extend(source)

    def extend(self, source):
        with self.graph.as_default():
            exec(source, self.names)

    # What scripts can call

    def feed(self, value, shape, frozen=False):
        value = np.asarray(value)
        tensor = self.tf.placeholder(self.tf.string if value.dtype == object else value.dtype, shape)
        self.feeds[tensor] = value
        if tensor.dtype.is_floating and not frozen:
            self.xs[tensor] = tensor
        return tensor

    def variable(self, value, frozen=False):
        start = self.feed(value, value.shape, frozen=True)
        variable = self.tf.Variable(start)
        if start.dtype.is_floating and not frozen:
            self.xs[variable] = start
        return variable

    def after(self, earlier, build):
        with self.tf.control_dependencies(earlier):
            return build()

    def shaped(self, x, like):
        result = self.tf.reshape(x, self.tf.shape(like))
        result.set_shape(like.shape)
        return result

    def weighted(self, x):
        """A loss whose slope differs for each element, and depends on it."""
        tf = self.tf
        offsets = tf.cast(tf.range(tf.size(x)) * 3 % 7, x.dtype.base_dtype) * 0.25 + 0.125
        return tf.square(x + tf.reshape(offsets, tf.shape(x)))

    # What checks can call

    def results(self):
        found = {}
        for name, value in self.names.items():
            if re.fullmatch(r"t\d+", name):
                listed = isinstance(value, (list, tuple))
                found.update({f"{name}[{i}]": item for i, item in enumerate(value)} if listed else {name: value})
        return found

    def gradients(self, ys):
        """Dense gradients, with None where there is none."""
        if not (ys and self.xs):
            return [None] * len(self.xs)
        with self.graph.as_default():
            found = self.tf.gradients(ys, list(self.xs))
            return [None if grad is None else self.tf.convert_to_tensor(grad) for grad in found]

    def session(self, feeds=None, config=None):
        session = self.tf.Session(graph=self.graph, config=config)
        variables = self.graph.get_collection("variables")
        if variables:
            session.run([variable.initializer for variable in variables], feeds or self.feeds)
        return session

    def effects(self, fetch=False, config=None):
        """The variables after a run that only waits for the results, or that fetches them."""
        results = list(self.results().values())
        with self.graph.as_default():
            wait = self.tf.group(*results)
        session = self.session(config=config)
        session.run([wait, results if fetch else []], self.feeds)
        return session.run(self.graph.get_collection("variables"))

    def resized(self, sizes):
        """The feeds, with some of the open sizes changed. The graph may or may not accept them."""
        feeds = {}
        for tensor, value in self.feeds.items():
            static = [None] * value.ndim if tensor.shape.ndims is None else tensor.shape.as_list()
            shape = [sizes.get(size, size) if known is None else size for size, known in zip(value.shape, static)]
            feeds[tensor] = np.resize(value, shape) if value.size else np.empty(shape, value.dtype)
        return feeds


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except Exception as error:
        calls = " ".join(frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__))
        return {"refused": type(error).__name__, "message": str(error)[:1500], "calls": calls}


def outcome(tf, source, config=None):
    """All that a script does, as plain data."""
    script = Script(tf)
    refusal = attempt(script.extend, source)
    if refusal:
        return {**refusal, "built": len(script.results())}
    results = script.results()
    static = {
        name: (tensor.dtype.base_dtype.name, None if tensor.shape.ndims is None else tensor.shape.as_list())
        for name, tensor in results.items()
    }

    def run(fetches, feeds, session=None):
        return (session or script.session(config=config)).run(fetches, feeds)

    def gradients():
        names = {id(value): name for name, value in script.names.items()}
        found = zip(script.xs, script.gradients(script.names["ys"]))
        fetches = {names.get(id(x), x.name): grad for x, grad in found if grad is not None}
        return run(fetches, script.feeds)

    def effects():
        return {f"variable {place}": value for place, value in enumerate(script.effects(config=config))}

    session = attempt(script.session, None, config)
    if isinstance(session, dict):
        return session
    runs = [attempt(run, results, script.feeds, session) for _ in range(2)]
    runs += [attempt(run, results, script.resized(sizes)) for sizes in RESIZINGS]
    return {"static": static, "runs": runs, "gradients": attempt(gradients), "effects": attempt(effects)}


def main(scripts, first, outcomes):
    import tensorflow as tf

    tf.logging.set_verbosity(tf.logging.ERROR)
    # TensorFlow's optimiser would drop some of the ops whose refusals are being compared.
    config = tf.ConfigProto(inter_op_parallelism_threads=-1, intra_op_parallelism_threads=1)
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with open(scripts, encoding="utf-8") as sources, open(outcomes, "wb") as file:
        for source in json.load(sources)[int(first) :]:
            pickle.dump(outcome(tf, source, config), file)
            file.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
