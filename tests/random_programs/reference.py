"""What TensorFlow makes of each program. This file runs on Python 3.7, and takes its programs from standard input."""

import gc
import json
import pickle
import sys
from pathlib import Path

import tensorflow as tf

from ..random_graphs.script import attempt
from .training import Training

THREADS = (-1, 4)  # -1 runs every op on the caller's thread


def config(threads):
    proto = tf.ConfigProto(inter_op_parallelism_threads=threads, intra_op_parallelism_threads=1)
    proto.use_per_session_threads = threads > 0  # or else the first session's count would hold for all
    # Optimising so small a graph takes longer than training it.
    proto.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    proto.graph_options.rewrite_options.disable_meta_optimizer = True
    return proto


def needs(op):
    return [tensor.op for tensor in op.inputs] + op.control_inputs


def writes_behind(fetches):
    seen, waiting = set(), [getattr(fetch, "op", fetch) for fetch in fetches]
    while waiting:
        op = waiting.pop()
        if op not in seen:
            seen.add(op)
            waiting += needs(op)
    return {op for op in seen if op.type.startswith(("Assign", "Scatter", "Apply", "SparseApply"))}


def force_order(graph, reads, *groups):
    """Make the writes of each group wait for the group before, and all of them for every use that needs none."""
    done = writes_behind(reads)
    writes = [writes_behind(group) - done for group in groups]
    later = set().union(*writes)
    for op in graph.get_operations():
        if later.intersection(needs(op)):
            later.add(op)
    operands = [tensor for group in writes for op in group for tensor in op.inputs if tensor.op not in later]
    with graph.as_default():
        gates = [tf.group(*reads, *operands), *(tf.group(*group) for group in groups)]
    for gate, group in zip(gates, writes):
        for op in group:
            op._add_control_input(gate)


def histories(source):
    training = Training(tf, source)
    # Some gradients through a branch or loop make TensorFlow skip the train op without a word. It does refuse to
    # fetch a value that waits for a skipped op, so such a program is not taken for an answer.
    with training.graph.as_default():
        witnesses = [training.after(fetches, lambda: tf.constant(0)) for fetches in training.names["runs"]]
    found = {"as written": [training.history(config(threads), witnesses) for threads in THREADS]}
    if "unordered" in training.names:
        for order in training.names["unordered"]:
            force_order(training.graph, *order)
        found["by the rules"] = [training.history(config(threads), witnesses) for threads in THREADS]
    return found


if __name__ == "__main__":
    tf.logging.set_verbosity(tf.logging.ERROR)
    gc.set_threshold(100_000)  # collecting at the usual rate takes much of the time
    for path, source in json.load(sys.stdin).items():
        partial = Path(path + ".partial")
        partial.write_bytes(pickle.dumps(attempt(histories, source)))
        partial.replace(path)
