"""Printed graphs are lesson content, so they read as TensorFlow's do."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from tensorboard.compat.proto.node_def_pb2 import NodeDef
from tensorboard.util.tensor_util import make_ndarray

import minigraph as tf

DATA = Path(__file__).parent / "data"


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()


def test_common_ops_print_as_in_tensorflow(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "tensorflow", tf)
    runpy.run_path(str(DATA / "graphdef_script.py"))
    assert capsys.readouterr().out == (DATA / "graphdef.pbtxt").read_text()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int16", "int64", "uint8", "bool"])
@pytest.mark.parametrize("value", [1, [], [[0, 1], [1, 1]], [[1] * 3] * 3])
def test_constants_hold_their_values(dtype, value):
    array = np.array(value, dtype)
    node = NodeDef.FromString(tf.constant(array).op.node_def.SerializeToString())
    np.testing.assert_array_equal(make_ndarray(node.attr["value"].tensor), array, strict=True)


def test_a_branch_is_joined_to_the_graph_around_it():
    x = tf.placeholder(tf.float32, name="x")
    result = tf.cond(x > 0, lambda: tf.negative(x, "flip"), lambda: tf.square(x))
    inputs = {node.name: node.input for node in result.graph.as_graph_def().node}
    assert inputs[inputs["cond/flip"][0]] == ["x"]
    assert "^cond/flip" in inputs[result.op.name]


def test_a_later_output_and_a_control_input():
    _, second = tf.unstack([1, 2])
    with tf.control_dependencies([tf.no_op("first")]):
        assert tf.identity(second).op.node_def.input == ["unstack:1", "^first"]
