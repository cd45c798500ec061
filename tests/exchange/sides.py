"""What one side writes, and how the other checks it. This file also runs on Python 3.7."""

import importlib
import json
import pickle
import sys
from pathlib import Path

import numpy as np

from ..random_graphs.script import Script
from . import models

MODELS = {name: model for name, model in vars(models).items() if callable(model) and name[0] != "_"}


def session(tf, graph=None):
    config = tf.ConfigProto(inter_op_parallelism_threads=4, intra_op_parallelism_threads=1)
    return tf.Session(graph=graph, config=config)


# Models: the reader goes on training from the writer's files, and must end with the same variables.


def build(tf, name):
    with tf.variable_scope("model", initializer=tf.random_uniform_initializer(-0.5, 0.5, seed=1)):
        output, optimizer = MODELS[name](tf, lambda *shape: tf.placeholder(tf.float32, [None, *shape], "x"))
    loss = tf.reduce_mean(tf.square(tf.identity(output, "output") - 1))
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        tf.group(optimizer.minimize(loss, tf.train.get_or_create_global_step()), name="train")
    return tf.train.Saver()


def batch(sess, step):
    shape = [4 + step % 2] + sess.graph.get_tensor_by_name("model/x:0").shape.as_list()[1:]
    return {"model/x:0": np.random.RandomState(step).rand(*shape)}


def trained(tf, sess, steps):
    for step in range(steps):
        sess.run("train", batch(sess, step))
    return sess.run({variable.op.name: variable for variable in tf.global_variables()})


def write_model(tf, name, folder):
    with tf.Graph().as_default(), session(tf) as sess:
        saver = build(tf, name)
        sess.run(tf.global_variables_initializer())
        trained(tf, sess, 3)
        saver.save(sess, str(folder / name), write_state=False)
        frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["output"])
        tf.train.write_graph(frozen, str(folder), name + ".pb", as_text=False)
        np.savez(str(folder / name), output=sess.run("output:0", batch(sess, 0)), **trained(tf, sess, 10))


def read_model(tf, name, folder, job):
    with np.load(str(folder / (name + ".npz"))) as file:
        wanted = dict(file)
    with tf.Graph().as_default(), session(tf) as sess:
        if job == "frozen":
            tf.import_graph_def(tf.GraphDef.FromString((folder / (name + ".pb")).read_bytes()), name="")
        else:
            saver = build(tf, name) if job == "restore" else tf.train.import_meta_graph(str(folder / (name + ".meta")))
            saver.restore(sess, str(folder / name))
        got = {"output": sess.run("output:0", batch(sess, 0))}
        if job != "frozen":
            got.update(trained(tf, sess, 10))
            assert got.keys() == wanted.keys()
    for key, value in got.items():
        np.testing.assert_allclose(value, wanted[key], rtol=2e-3, atol=2e-5, err_msg=key)


# Random graphs, with their gradients: the reader must get the writer's results from its GraphDef.


def write_graph(tf, source):
    script = Script(tf, source)
    fetches = [*script.results().values(), *script.gradients(script.names["ys"])]
    names = [fetch.name for fetch in fetches if fetch is not None]
    feeds = {tensor.name: value for tensor, value in script.feeds.items()}
    starts = [variable.initializer.name for variable in script.graph.get_collection("variables")]
    graph_def = script.graph.as_graph_def().SerializeToString()
    return graph_def, starts, names, feeds, script.session().run(names, feeds)


def read_graph(tf, graph_def, starts, names, feeds, wanted):
    with tf.Graph().as_default(), session(tf) as sess:
        tf.import_graph_def(tf.GraphDef.FromString(graph_def), name="")
        sess.run(starts, feeds)
        for name, got, value in zip(names, sess.run(names, feeds), wanted):
            got, value = np.asarray(got), np.asarray(value)
            assert got.shape == value.shape, f"{name} has shape {got.shape}, not {value.shape}"
            if got.dtype.kind == "f":
                close = 3e-2 if got.dtype == np.float16 else 2e-3
                np.testing.assert_allclose(got, value, close, close, err_msg=name)
            else:
                np.testing.assert_array_equal(got, value, name)


def outcome(action, *arguments):
    try:
        return action(*arguments) or "ok"
    except Exception as error:
        return "{}: {}".format(type(error).__name__, " ".join(str(error).split())[:400])


def plain(value):
    """Pickles of NumPy's own types do not pass between its versions."""
    array = np.asarray(value)
    return array.ravel().tolist(), "O" if array.dtype.kind in "OS" else array.dtype.str, array.shape


def main(module, role, folder):
    tf, folder, results = importlib.import_module(module), Path(folder), {}
    tf.logging.set_verbosity(tf.logging.ERROR)
    sources = json.loads((folder / "sources.json").read_text())
    for name in MODELS:
        if role == "write":
            write_model(tf, name, folder)
        for job in ("restore", "meta", "frozen") if role == "read" else ():
            results[f"{name} {job}"] = outcome(read_model, tf, name, folder, job)
    for seed, source in sources.items():
        path = folder / (seed + ".pickle")
        if role == "write":
            written = outcome(write_graph, tf, source)
            if not isinstance(written, str):
                feeds = {name: plain(value) for name, value in written[3].items()}
                path.write_bytes(pickle.dumps((*written[:3], feeds, list(map(plain, written[4]))), 4))
        elif path.exists():
            *graph, feeds, wanted = pickle.loads(path.read_bytes())
            feeds = {name: np.array(*value[:2]).reshape(value[2]) for name, value in feeds.items()}
            wanted = [np.array(*value[:2]).reshape(value[2]) for value in wanted]
            results[f"graph {seed}"] = outcome(read_graph, tf, *graph, feeds, wanted)
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
