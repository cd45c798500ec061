import io
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

import minigraph as tf
from minigraph import debug
from tests.file_names import on_disk

pytest.importorskip("pygraphviz")
SVG = "{http://www.w3.org/2000/svg}"


def groups(picture, kind):
    return [g for g in ElementTree.fromstring(picture.svg).iter(f"{SVG}g") if g.get("class", "").startswith(kind)]


def texts(group):
    return [text.text for text in group.iter(f"{SVG}text")]


def kinds(picture):
    """Each node's full name, from its tooltip, and its colour's meaning."""
    title = "{http://www.w3.org/1999/xlink}title"
    return {next(g.iter(f"{SVG}a")).get(title): g.get("class").split()[1] for g in groups(picture, "node")}


@pytest.fixture
def model():
    x = tf.placeholder(tf.float32, [None, 2], name="x")
    with tf.name_scope("layer"):
        hidden = tf.matmul(x, tf.Variable([[1.0], [2.0]], name="W"))
    loss = tf.reduce_sum(hidden, name="loss")
    tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    return x, hidden, loss


def test_every_op_is_drawn_in_its_scope_and_colour(model):
    ops = tf.get_default_graph().get_operations()
    picture = debug.draw()
    found = kinds(picture)
    assert set(found) == {op.name for op in ops} and tf.get_default_graph().get_operations() == ops
    names = ["x", "layer/W", "layer/MatMul", "gradients/Fill", "gradients/layer/MatMul_grad/MatMul", "GradientDescent"]
    assert [found[name] for name in names] == ["input", "variable", "forward", "gradient", "gradient", "update"]
    assert {"layer", "W", "gradients"} <= {texts(box)[0] for box in groups(picture, "cluster")}
    assert len(groups(picture, "edge")) == sum(len(op.inputs) + len(op.control_inputs) for op in ops)
    assert ["hidden = MatMul", "MatMul (?, 1)"] in map(texts, groups(picture, "node"))


def test_shows_what_a_run_would_run(model):
    _, hidden, loss = model

    def running(**arguments):
        return {name: kind for name, kind in kinds(debug.draw(**arguments)).items() if kind != "not-run"}

    assert set(running(fetches=hidden)) == {"x", "layer/W", "layer/W/read", "layer/MatMul"}
    assert running(fetches=[loss], feed_dict={hidden: None}) == {
        "layer/MatMul": "fed",
        "Const": "input",
        "loss": "forward",
    }


def test_a_part_of_a_graph_and_closed_scopes(model):
    assert set(kinds(debug.draw(model[1]))) == {"x", "layer/W", "layer/W/read", "layer/MatMul"}
    closed = kinds(debug.draw(depth=1))
    assert set(closed) == {"x", "layer", "Const", "loss", "gradients", "GradientDescent"}
    assert (closed["gradients"], closed["GradientDescent"]) == ("gradient", "update")


def test_branches_loops_and_sparse_gradients():
    table = tf.Variable(tf.ones([5, 2]))
    row = tf.cond(tf.constant(True), lambda: tf.sin(table), lambda: table * 2)
    y = tf.while_loop(lambda h: h[0, 0] < 9, tf.exp, [row]) + tf.gather(table, [1])
    assert {"cond/Sin", "while/Exp"} <= set(kinds(debug.draw(y)))
    sparse = tf.gradients(tf.gather(table, [1]), table)
    assert kinds(debug.draw(fetches=[y, sparse]))["while/Exp"] == "forward"


def test_a_loop_is_named_after_the_output_that_is_used():
    _, v, acc = tf.while_loop(lambda i, v, acc: i < 3, lambda i, v, acc: (i + 1, v - 1, acc + v), [0, 2.0, 0.0])
    assert ["final_acc = while", "While scalar"] in map(texts, groups(debug.draw(acc + 1), "node"))
    assert ["final_v = while", "While scalar"] in map(texts, groups(debug.draw(v), "node"))


def test_gradient_nodes_are_labelled_as_derivatives():
    a = tf.constant(2.0)
    y = tf.sin(a) + tf.exp(a)
    loss = tf.square(y)
    picture = debug.draw(tf.gradients(loss, a))
    titles = [texts(node)[0].rpartition(" = ")[0] for node in groups(picture, "node gradient")]
    assert sorted(filter(None, titles)) == ["dL/da", "dL/dloss", "dL/dy", "part of dL/da", "part of dL/da"]


def test_shows_what_minimize_added(model):
    graph, loss = tf.get_default_graph(), model[2]
    step = tf.train.get_or_create_global_step()
    before = len(graph.get_operations())
    train = tf.train.AdamOptimizer().minimize(loss, step)
    added = {op.name for op in graph.get_operations()[before:]}
    tf.global_variables_initializer()
    assert {name for name, kind in kinds(debug.draw(added_by=train)).items() if kind != "already-there"} == added
    with pytest.raises(ValueError, match="added_by takes what minimize"):
        debug.draw(added_by=loss)


def test_files(model, tmp_path):
    picture = debug.draw(model[2], tmp_path / on_disk("gräph.SVG"))
    assert (tmp_path / on_disk("gräph.SVG")).read_bytes() == picture.svg.encode()
    debug.draw(tmp_path / "graph.png")
    assert Image.open(io.BytesIO((tmp_path / "graph.png").read_bytes())).width > 300
    with pytest.raises(ValueError, match=r"\.svg or \.png"):
        debug.draw(path=tmp_path / "graph.jpg")
    assert kinds(debug.draw(tf.Graph())) == {}


@pytest.mark.parametrize("text", ['a"b<i>&amp;', "</script>\n", "größe → 数", "\\N \\G ]]> \\", "\x00\x1b"])
def test_text_stays_text(text):
    tf.constant(text)
    (node,) = groups(debug.draw(), "node")
    assert texts(node) == ["Const", f"Const {text!r}"]


def test_a_large_graph_is_refused_until_its_scopes_are_closed():
    y = tf.constant(1.0)
    for _ in range(11):
        with tf.name_scope("block"):
            for _ in range(100):
                y = tf.sin(y)
    with pytest.raises(ValueError, match=r"1,101 nodes to draw, and the limit is 1,000.*depth=1"):
        debug.draw()
    assert len(kinds(debug.draw(depth=1))) == 12


def test_a_name_stands_in_for_a_very_long_edge():
    y = x = tf.constant(1.0, name="shared")
    for _ in range(200):
        y = y * x
    picture = debug.draw()
    assert len(groups(picture, "edge")) == 400
    assert 180 < [texts(node) for node in groups(picture, "node mention")].count(["shared"]) < 200
    tf.add_n([x] * 4000)
    with pytest.raises(ValueError, match="4,400 edges to draw, and the limit is 4,000"):
        debug.draw()


def test_says_how_to_get_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(ImportError, match="pip install"):
        debug.draw()
