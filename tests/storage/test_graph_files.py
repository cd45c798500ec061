"""Importing and exporting graphs. tests/exchange/from_tensorflow holds files that TensorFlow 1.15.5 wrote."""

import warnings
from pathlib import Path
from random import Random

import numpy as np
import pytest
from google.protobuf import text_format

import minigraph as tf
from minigraph.cli import main
from minigraph.storage.graphdef.table import TABLE
from tests.exchange import sides
from tests.random_graphs.writer import Style, write
from tests.random_programs.training import Training
from tests.random_programs.writer import source_for

RECORDED = Path(sides.__file__).parent / "from_tensorflow"
DROPOUT = Path(__file__).parent / "data" / "dropout_cond.pbtxt"


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()


def parsed(text):
    return text_format.Merge(text, tf.GraphDef())


def node(name, op, *inputs, **attrs):
    fields = [f'input: "{x}"' for x in inputs] + [f'attr {{ key: "{k}" value {{ {v} }} }}' for k, v in attrs.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


X = node("x", "Placeholder", dtype="type: DT_FLOAT")


@pytest.mark.parametrize("job", ["restore", "meta", "frozen"])
@pytest.mark.parametrize("name", sides.MODELS)
def test_tensorflows_files_give_its_numbers(name, job):
    sides.read_model(tf, name, RECORDED, job)


@pytest.mark.parametrize("name", sides.MODELS)
def test_our_own_files_come_back_and_hold_none_of_our_own_ops(name, tmp_path):
    sides.write_model(tf, name, tmp_path)
    sides.read_model(tf, name, tmp_path, "meta")
    nodes = tf.MetaGraphDef.FromString((tmp_path / f"{name}.meta").read_bytes()).graph_def.node
    assert {"Unbroadcast", "Count", "KeptShape", "SplitLike", "GatherGrad", "SliceGrad"}.isdisjoint(n.op for n in nodes)
    for written in [n for n in nodes if n.op in TABLE and n.op != "Const"]:
        row = TABLE[written.op]
        assert {key for key in written.attr if key[0] != "_"} <= {
            "N",
            "T",
            *row.types,
            *row.attrs,
            *row.fixed,
            *row.idle,
        }


@pytest.mark.parametrize("axis", [0, 1, -3])
def test_a_cross_entropy_along_any_axis_comes_back(axis):
    logits, labels = np.random.RandomState(0).rand(2, 2, 3, 4)
    with tf.Graph().as_default() as graph:
        loss = tf.nn.softmax_cross_entropy_with_logits_v2(labels, logits, axis)
        (copy,) = tf.import_graph_def(graph.as_graph_def(), return_elements=[loss.name])
        np.testing.assert_allclose(*tf.Session().run([copy, loss]))


def test_random_graphs_come_back():
    sources = [write(Random(seed), Style(), None) for seed in range(120)]
    written = [sides.outcome(sides.write_graph, tf, source) for source in sources if "py_func" not in source]
    runnable = [graph for graph in written if not isinstance(graph, str)]
    assert len(runnable) > 60
    for graph in runnable:
        sides.read_graph(tf, *graph)


@pytest.mark.parametrize("seed", range(20))
def test_training_programs_come_back_with_their_branches_and_loops(seed):
    training = Training(tf, source_for(seed))
    wanted = training.history()
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph(tf.train.export_meta_graph(graph=training.graph))
        sess.run(tf.global_variables_initializer(), {x.name: value for x, value in training.feeds.items()})
        for feeds in training.batches():
            for fetches in training.names["runs"]:
                sess.run([fetch.name for fetch in fetches], {x.name: value for x, value in feeds.items()})
        for variable in tf.global_variables():
            np.testing.assert_allclose(sess.run(variable), wanted[variable.op.name], rtol=1e-4, atol=1e-6)


def test_a_write_waits_for_the_uses_that_would_race_it_in_tensorflow():
    a, b = tf.Variable(2.0, name="a"), tf.Variable(3.0, name="b")
    pairs = tf.train.GradientDescentOptimizer(0.1).compute_gradients(a * b)
    tf.train.GradientDescentOptimizer(0.1).apply_gradients(pairs)
    write_a = next(n for n in a.graph.as_graph_def().node if n.op == "AssignSub" and n.input[0] == "a")
    assert f"^{pairs[1][0].op.name}" in write_a.input  # b's gradient uses a


def test_name_input_map_and_return_elements():
    graph_def = parsed(X + node("y", "Square", "x"))
    three = tf.constant(3.0)
    y, op = tf.import_graph_def(graph_def, {"x:0": three}, ["y:0", "y"])
    (again,) = tf.import_graph_def(graph_def, {"x": y}, ["y:0"])
    assert (y.name, op, again.name) == ("import/y:0", y.op, "import_1/y:0")
    assert tf.Session().run([again, *tf.gradients(again, three)]) == [81, 108]
    tf.import_graph_def(graph_def, name="")
    assert tf.import_graph_def(graph_def, name="", return_elements=["y"])[0].name == "y_1"


def test_an_imported_model_can_be_added_to_and_trained():
    saver = tf.train.import_meta_graph(RECORDED / "images.meta", import_scope="old")
    loss = tf.reduce_sum(tf.square(tf.get_default_graph().get_tensor_by_name("old/output:0")))
    train = tf.train.GradientDescentOptimizer(0.01).minimize(loss)
    with tf.Session() as sess:
        saver.restore(sess, RECORDED / "images")
        first, *_, last = [sess.run([loss, train], {"old/model/x:0": np.ones((1, 8, 8, 2))})[0] for _ in range(5)]
    assert last < first


def test_a_savers_own_names_and_plain_collections_come_back(tmp_path):
    w, _ = tf.Variable(4.0, name="w"), tf.Variable(5.0)
    for key, value in [("words", "cat"), ("sizes", 3), ("rates", 0.5), ("tensors", w * 2)]:
        tf.add_to_collection(key, value)
    with tf.Session() as sess:
        sess.run(w.initializer)
        prefix = tf.train.Saver({"other": w}, max_to_keep=2).save(sess, tmp_path / "m")
    with tf.Graph().as_default(), tf.Session() as sess:
        saver = tf.train.import_meta_graph(prefix + ".meta")
        saver.restore(sess, prefix)
        assert [tf.get_collection(key) for key in ("words", "sizes", "rates")] == [[b"cat"], [3], [0.5]]
        assert (sess.run(tf.get_collection("tensors")), saver.saver_def.max_to_keep) == ([8], 2)


def test_lacking_ops_fail_only_a_run_that_needs_them():
    original = parsed(DROPOUT.read_text())
    tf.import_graph_def(original, name="")
    with tf.Session() as sess:
        assert sess.run("hidden:0", {"x:0": [1, 2]}).tolist() == [2, 4]
        with pytest.raises(tf.errors.UnimplementedError, match=r"(?s)Erf: 1.*Merge: 1.*Switch: .*test_graph_files"):
            sess.run("output:0", {"x:0": [1, 2], "training:0": False})
        assert sess.run("after:0", {"cond/Merge:0": [1, 2]}).tolist() == [2, 3]
        again = {n.name: (n.op, list(n.input)) for n in sess.graph_def.node}
    assert all(again[n.name] == (n.op, list(n.input)) for n in original.node)


def test_an_attribute_that_we_lack_is_refused_by_name():
    tf.import_graph_def(parsed(X + node("y", "BiasAdd", "x", "x", data_format='s: "NCHW"')), name="")
    with pytest.raises(tf.errors.UnimplementedError, match="BiasAdd with data_format='NCHW'"):
        tf.Session().run("y:0", {"x:0": [[1]]})


def test_a_users_op_comes_back_if_it_is_defined_and_tensorflow_is_said_to_refuse_it(tmp_path):
    scaled = tf.OpDef("Scaled", lambda x, by: x * by)
    y = tf.build(scaled, tf.constant([1.0]), by=3, name="y")
    with pytest.warns(UserWarning, match="TensorFlow cannot, because of your own op 'y'"):
        text = Path(tf.train.write_graph(y.graph, tmp_path, "g.pbtxt")).read_text()
    assert tf.Session().run(tf.import_graph_def(parsed(text), return_elements=["y:0"])) == [3]
    unknown = tf.import_graph_def(parsed(text.replace("Scaled", "Unheard")), return_elements=["y:0"])
    with pytest.raises(tf.errors.UnimplementedError, match="define its OpDef"):
        tf.Session().run(unknown)


def test_a_frozen_graph_keeps_its_loop():
    w, x = tf.Variable(2.0), tf.placeholder(tf.float32, [None], "x")
    tf.identity(tf.scan(lambda total, row: total * w + row, x, 0.0), "y")
    with tf.Session() as sess:
        sess.run(w.initializer)
        frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["y"])
    with tf.Graph().as_default(), tf.Session() as sess:
        x, y = tf.import_graph_def(frozen, return_elements=["x:0", "y:0"])
        np.testing.assert_array_equal(sess.run([y, *tf.gradients(y, x)], {x: [1, 1, 1]}), [[1, 3, 7], [7, 3, 1]])


HUGE = "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } } %s }"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (X + X, "not unique"),
        (node("y", "Neg", "x"), "unknown input node 'x'"),
        (X + node("y", "Neg", "x:3"), "'x' has no output 3"),
        (node("a", "Neg", "b") + node("b", "Neg", "a"), "cycle"),
        (X + node("y", "Cast", "x"), "no attribute DstT"),
        (X + node("y", "Neg", "x", "x"), "but it got 2"),
        (X + node("y", "Unpack", "x", num="i: 2000000000"), "claims over"),
        (node("y", "Erf") + node("z", "Neg", "y:999999999"), "claims over"),
        (node("y", "Const", value=HUGE % 'tensor_content: "abcd"'), "do not fit"),
        (X + node("a b", "Neg", "x"), "not a valid name"),
    ],
)
def test_a_damaged_graph_is_refused_and_leaves_nothing(text, problem):
    with pytest.raises(ValueError, match=problem):
        tf.import_graph_def(parsed(text))
    assert tf.get_default_graph().get_operations() == []
    assert tf.import_graph_def(parsed(X), return_elements=["x"])[0].name == "import/x"


def test_a_huge_filled_constant_takes_no_memory_until_it_is_run():
    (y,) = tf.import_graph_def(parsed(node("y", "Const", value=HUGE % "float_val: 1")), return_elements=["y:0"])
    assert y.shape == [10**12]


def test_no_attribute_reaches_a_kernel_unless_the_table_lists_it():
    (y,) = tf.import_graph_def(parsed(X + node("y", "Neg", "x", where="b: false")), return_elements=["y:0"])
    with pytest.raises(tf.errors.UnimplementedError, match="Neg with where=False"):
        tf.Session().run(y, {"import/x:0": 1})


def mutated(meta, random):
    """Changed as a message, so that it still parses."""
    nodes = meta.graph_def.node
    for _ in range(random.randint(1, 3)):
        victim, other = random.choice(nodes), random.choice(nodes)
        attr = victim.attr[random.choice(sorted(victim.attr) or ["N"])]
        number = random.choice([0, -1, 3, 2**31 - 1, 2**40, 2**62])
        match random.randrange(7):
            case 0:
                victim.op = random.choice([other.op, random.choice(sorted(TABLE))])
            case 1:
                victim.input[-1:] = [other.name] * random.randrange(3)
            case 2:
                attr.CopyFrom(other.attr[random.choice(sorted(other.attr) or ["N"])])
            case 3:
                attr.i = number
            case 4:
                attr.list.i[:] = [number] * random.randrange(5)
            case 5:
                (attr.tensor.tensor_shape if attr.HasField("tensor") else attr.shape).dim.add(size=number)
            case 6:
                attr.tensor.int_val[:] = [number % 2**31]
    return meta


@pytest.mark.parametrize("seed", range(40))
def test_a_mutated_graph_imports_or_is_refused(seed):
    random = Random(seed)
    path = RECORDED / f"{random.choice(sorted(sides.MODELS))}.meta"
    try:
        tf.train.import_meta_graph(mutated(tf.MetaGraphDef.FromString(path.read_bytes()), random))
    except (ValueError, NotImplementedError) as error:
        assert "'" in str(error) or "GraphDef" in str(error)  # it names the node, or says what is wrong with the whole
    else:
        assert tf.get_default_graph().get_operation_by_name("train")


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n", b"node { " + b"attr { value { func { " * 5000])
def test_a_file_that_is_no_graph(content, tmp_path):
    (tmp_path / "m.meta").write_bytes(content)
    with pytest.raises(OSError, match="Cannot parse file"):
        tf.train.import_meta_graph(tmp_path / "m.meta")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_as_an_editor_saves_it(encoding, tmp_path):
    tf.Variable(1.0, name="w")
    with warnings.catch_warnings(action="error"):
        tf.train.export_meta_graph(tmp_path / "m.txt", as_text=True)
    (tmp_path / "m.txt").write_text((tmp_path / "m.txt").read_text(), encoding, newline="\r\n")
    with tf.Graph().as_default():
        assert tf.train.import_meta_graph(tmp_path / "m.txt")
        assert [v.name for v in tf.trainable_variables()] == ["w:0"]


def test_inspect(capsys, tmp_path):
    assert main(["inspect", str(RECORDED / "embeddings.index"), "--draw", str(tmp_path / "g.svg")]) == 0
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"global_step int64 () 3", "model/x:0 float32 (?, 3)", "train NoOp", "ApplyAdam 2"} <= set(rows)
    assert any(row.startswith("model/words float32 (9, 4) from ") for row in rows)
    assert "MatMul" in (tmp_path / "g.svg").read_text()
    assert main(["inspect", str(DROPOUT)]) == 0
    printed = capsys.readouterr().out
    assert "output:0" in printed.partition("Outputs")[2] and "Switch" in printed.partition("lacks")[2]
    assert main(["inspect", str(tmp_path / "nothing")]) == 1
