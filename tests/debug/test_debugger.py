"""The debugger, driven from code by a scripted pdb."""

import bdb
import io
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from minigraph import debug
from minigraph.core import autodiff
from minigraph.core.graph.build import build
from minigraph.core.graph.opdef import OpDef
from minigraph.core.run.session import Session
from minigraph.debug.listing import runs
from tests.file_names import needs_utf8_names


@pytest.fixture(autouse=True)
def clean_start(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))  # no .pdbrc
    tracer = sys.gettrace()
    with tf.Graph().as_default():
        tf.set_random_seed(1)
        yield
    sys.settrace(tracer)
    bdb.Breakpoint.clearBreakpoints()


@pytest.fixture
def typing(monkeypatch):
    return lambda *commands: monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(commands) + "\n"))


@pytest.fixture
def source(tmp_path):
    """The generated file, with single spaces."""

    def read():
        (path,) = (tmp_path / "minigraph").iterdir()
        return re.sub(r"(?<=\S) +", " ", path.read_text(encoding="utf-8"))

    return read


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def lines_stopped_at(output):
    return [line.partition("#")[0].strip() for line in re.findall(r"^-> (.*)", output, re.MULTILINE)]


def regression():
    x = tf.placeholder(tf.float32, [None, 1])
    W = tf.Variable([[2.0]])
    b = tf.Variable(1.0)
    y = tf.matmul(x, W)
    z = y + b
    cost = tf.reduce_sum(tf.square(z))
    train = tf.train.GradientDescentOptimizer(0.01).minimize(cost)
    return train, {x: [[1.0], [2.0]]}, W


def test_next_runs_one_statement_and_values_have_the_users_names(typing, capsys):
    train, feed, _ = regression()
    session = started()
    typing("p float(cost), W.item(), float(b)", *["next"] * 4, "p d_W.item(), float(d_b)", "continue")
    with debug.stepping():
        session.run(train, feed)
    output = capsys.readouterr().out
    assert "(34.0, 2.0, 1.0)" in output
    assert "(26.0, 16.0)" in output
    assert lines_stopped_at(output) == [
        "d_z = 2 * z",
        "d_y = d_z",
        "d_b = d_z.sum()",
        "d_W = x.T @ d_y",
        "new_W = W - learning_rate * d_W",
    ]


@pytest.mark.parametrize(("at", "stop"), [("chances", "np.divide(powers"), ("y", "chances = softmax(y)")])
def test_step_enters_a_kernel_only_if_it_is_more_than_an_operator(typing, capsys, at, stop):
    x = tf.placeholder(tf.float32, [1, 2])
    y = tf.matmul(x, x, transpose_a=True)
    chances = tf.nn.softmax(y)
    typing("step", *["next"] * 2 * (at == "chances"), "continue")
    with debug.stepping(at=at):
        tf.Session().run(chances, {x: [[1, 2]]})
    stopped_at = lines_stopped_at(capsys.readouterr().out)
    assert stopped_at[0].startswith(f"{at} = ")
    assert any(stop in line for line in stopped_at), stopped_at
    assert not any("matrix_product" in line for line in stopped_at)


def test_up_and_stepping_off_the_end_reach_the_users_code(typing, capsys):
    train, feed, _ = regression()
    session = started()
    typing("up", "p feed is not None", "down", "return", "next", "continue")
    with debug.stepping():
        session.run(train, feed)
        session.close()
    output = capsys.readouterr().out
    assert "(Pdb) True" in output
    assert lines_stopped_at(output)[1] == "session.run(train, feed)"
    assert lines_stopped_at(output)[-1] == "session.close()"


def test_the_nth_run_and_then_full_speed(typing, capsys):
    train, feed, W = regression()
    plain, session = started(), started()
    for _ in range(2):
        plain.run(train, feed)
    typing("p W.item()", "continue")
    with debug.stepping(run=3):
        for _ in range(4):
            session.run(train, feed)
        assert Session.interceptor is None
        assert sys.gettrace() is None
    assert f"(Pdb) {plain.run(W).item()}\n" in capsys.readouterr().out


def test_a_breakpoint_in_the_generated_file_may_test_the_scripts_names(typing, capsys, source):
    train, feed, _ = regression()
    session = started()
    typing("c")
    with debug.stepping():
        session.run(train, feed)
    number = source().splitlines().index("    d_W = x.T @ d_y # (1, 2) @ (2, 1)") + 1
    typing(f"break {number}, step == 3", "continue", "p step", "continue")
    with debug.stepping():
        for step in range(5):  # noqa: B007
            session.run(train, feed)
    output = capsys.readouterr().out
    assert lines_stopped_at(output)[2:] == ["d_W = x.T @ d_y"] and "(Pdb) 3\n" in output


def test_a_breakpoint_on_a_line_of_the_model_stops_at_its_ops_in_any_run(typing, capsys):
    x, W = tf.placeholder(tf.float32, []), tf.Variable(2.0)
    y = tf.sin(x * W) + 1
    other = tf.cos(x)
    train, session = tf.train.GradientDescentOptimizer(0.1).minimize(y * y), started()
    typing(*[f"break {__file__}:{tensor.op.origin.line}" for tensor in (y, other)], *["continue"] * 5)
    with debug.stepping():
        session.run(train, {x: 1})
        session.run(train, {x: 1})
        session.run(other, {x: 1})
    stops = [line.partition(" ")[0] for line in lines_stopped_at(capsys.readouterr().out)]
    assert stops == ["d_y", "d_product", "product", "d_product", "other"]


def test_the_scripts_objects_show_their_numbers(typing, capsys):
    class Layer:
        def __init__(self, x):
            self.W = tf.Variable(3.0)
            self.outputs = {"y": x * self.W}

    x = tf.placeholder(tf.float32, [])
    layers, unused, input = [Layer(x)], tf.square(x), "mine"  # noqa: F841
    train, session = tf.train.AdamOptimizer().minimize(tf.square(layers[0].outputs["y"])), started()
    typing("p float(layers[0].W), float(layers[0].outputs['y']), input, unused.op.type, abs(-1)", "c")
    with debug.stepping():
        session.run(train, {x: 2})
    assert "(3.0, 6.0, 'mine', 'Square', 1)" in capsys.readouterr().out


def test_display_follows_an_array_and_restart_is_refused(typing, capsys):
    train, feed, W = regression()
    session = started()
    typing("display z", "display d_y", "next", "next", "restart", "continue")
    with debug.stepping():
        session.run(train, feed)
    output = capsys.readouterr().out
    assert "display d_y: array([[ 6.]," in output and "Only `minigraph debug`" in output
    assert session.run(W) != 2


def test_at_takes_tensors_variables_and_op_names(typing, capsys):
    train, feed, W = regression()
    session = started()
    for _at in ("MatMul", "MatMul:0", tf.get_default_graph().get_tensor_by_name("MatMul:0"), W, train):
        typing("c")
        with debug.stepping(at=_at):
            session.run(train, feed)
    assert lines_stopped_at(capsys.readouterr().out) == ["y = x @ W"] * 4 + ["store_new_values()"]


def test_a_misspelt_name_gets_a_suggestion(capsys):
    train, feed, _ = regression()
    session = started()
    with debug.stepping(at="cots"):
        session.run(train, feed)
    assert "Did you mean 'cost'?" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{"run": 0}, {"nan": True, "at": "y"}, {"build": True, "run": 2}, {"at": 3}])
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises((TypeError, ValueError)):
        debug.stepping(**options)


def test_a_fan_out_shows_its_parts_and_their_sum(typing, capsys, source):
    x = tf.constant(3.0)
    a = tf.square(x)
    y = a + x
    (slope,) = tf.gradients(y, x)
    typing("next", "next", "p float(d_x)", "next", "p float(d_x), float(slope)", "c")
    with debug.stepping():
        tf.Session().run(slope)
    assert re.search(r"\(Pdb\) 1.0\n.*\(7.0, 7.0\)", capsys.readouterr().out, re.DOTALL)
    assert "d_x += d_a * 2 * x" in source()


def test_the_first_nan_names_the_op_its_inputs_and_the_line(typing, capsys):
    p = tf.Variable(1.5)
    log_p = tf.log(p)
    session, shrink = started(), p.assign_sub(1.0)
    typing("p float(p), float(log_p)", "continue")
    with debug.stepping(nan=True):
        results = [session.run([log_p, shrink])[0] for _ in range(4)]
    output, report = capsys.readouterr()
    assert re.search(r"first nan, in run 3.*'Log' \(Log\) gave.*log_p = nan.*p = -0.5.*tf.log\(p\)", report, re.DOTALL)
    assert lines_stopped_at(output) == ["log_p = np.log(p)"]
    assert "(-0.5, nan)" in output
    assert np.isnan(results).tolist() == [False, False, True, True]


def test_an_inf_in_a_gradient_or_a_feed_is_found(typing, capsys):
    x = tf.placeholder(tf.float32)
    slope = tf.gradients(tf.sqrt(x), x)
    for value, expected in [(0.0, "for the gradient of the op"), (np.inf, "was fed")]:
        typing("c")
        with debug.stepping(nan=True):
            tf.Session().run(slope, {x: value})
        assert re.search(f"first inf.*{expected}", capsys.readouterr().err, re.DOTALL)


def test_build_stops_in_a_gradient_rule(typing, capsys):
    typing("p op.type, type(grad).__name__", "up", "up", "continue")
    with debug.stepping(build=True, at="y"):
        regression()
    output = capsys.readouterr().out
    assert "matmul_gradient()" in output and "('MatMul', 'Tensor')" in output and "backward()" in output
    assert autodiff.before_each_step == []


def test_quitting_leaves_the_session_working(typing):
    train, feed, W = regression()
    session = started()
    typing("quit")
    with pytest.raises(bdb.BdbQuit), debug.stepping():
        session.run(train, feed)
    assert session.run(W) == 2


def test_the_session_can_be_run_from_the_prompt(typing, capsys):
    train, feed, W = regression()
    session = started()
    typing("up", "p session.run(W).item()", "c")
    with debug.stepping():
        session.run(train, feed)
    assert "(Pdb) 2.0" in capsys.readouterr().out
    assert session.run(W) != 2


def test_errors_are_those_of_a_plain_run(typing):
    a, b = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    total = tf.cond(tf.constant(True), lambda: a + b, lambda: a)
    for fetch in (a * b, total):
        feed = {a: [1, 2], b: [1, 2, 3]}
        with pytest.raises(tf.errors.InvalidArgumentError) as plain:
            tf.Session().run(fetch, feed)
        typing("c")
        with pytest.raises(tf.errors.InvalidArgumentError) as stepped, debug.stepping():
            tf.Session().run(fetch, feed)
        assert str(stepped.value) == str(plain.value)


def test_an_op_shown_only_for_its_value_cannot_fail_the_run_or_have_an_effect(typing, capsys):
    W, calls = tf.Variable(2.0), tf.Variable(0)
    index, unfed = tf.placeholder(tf.int32, []), tf.placeholder(tf.float32, [])
    noise = tf.random_normal([])
    loss = W * W + tf.gather([1.0], index) + tf.to_float(calls.assign_add(1)) + noise + unfed
    train = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    session = started()
    typing("c")
    with debug.stepping():
        session.run(train, {index: 5})
        session.run(train, {index: 5})
    assert session.run([W, calls, noise]) == [0.5, 0, started().run(noise)]
    assert "start of the backward pass" in capsys.readouterr().err


def test_too_large_a_run_is_refused(monkeypatch):
    monkeypatch.setattr(runs, "MOST_OPS", 2)
    with pytest.raises(ValueError, match="at most 2"), debug.stepping():
        tf.Session().run(tf.constant(1) + 2)


# Bit for bit


def dropout_and_adam(x, W):
    return tf.nn.softmax(tf.nn.dropout(tf.nn.relu(tf.matmul(x, W)), 0.7))[:, 0]


def branches(x, W):
    h = tf.matmul(x, W)
    return tf.cond(tf.random_uniform([]) < 0.5, lambda: tf.exp(tf.nn.dropout(h, 0.5)) * h, lambda: h)


def loop_of_branches(x, W):
    def body(i, h):
        return i + 1, tf.cond(i % 2 > 0, lambda: tf.tanh(tf.matmul(h, W)), lambda: tf.sin(h) * h)

    return tf.while_loop(lambda i, h: i < 3, body, [0, x])[1]


def nested_loops(x, W):
    def inner(row):
        return tf.while_loop(lambda n, v: n < 2, lambda n, v: (n + 1, tf.tanh(v * W[0])), [0, row])[1]

    return tf.map_fn(inner, x) + tf.scan(lambda total, row: tf.sin(total) * row + W[1], x, reverse=True)


def no_turns_and_a_swap(x, W):
    h = tf.matmul(x, W)
    a, b = tf.while_loop(lambda a, b: True, lambda a, b: (b, a), [h, h * h], maximum_iterations=3)
    return a + 2 * tf.while_loop(lambda h: tf.constant(False), lambda h: h * W[0], [b])


def second_derivative_of_a_branch(x, W):
    y = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.tanh(tf.matmul(x, W)), lambda: x * W[0])
    return tf.gradients(y, x)[0]


def sparse_and_split(x, W):
    left, right = tf.split(tf.gather(W, [1, 1, 0]) * x + tf.gather(W, [0]), 2, axis=1)
    return left * right


def writes_in_a_loop(x, W):
    count = tf.Variable(0.0, trainable=False)
    return tf.foldl(lambda total, row: total + row * W[0] * count.assign_add(1.0), x)


@pytest.mark.parametrize("options", [{}, {"nan": True}])
@pytest.mark.parametrize(
    "model",
    [
        dropout_and_adam,
        branches,
        loop_of_branches,
        nested_loops,
        no_turns_and_a_swap,
        second_derivative_of_a_branch,
        sparse_and_split,
        writes_in_a_loop,
    ],
)
def test_results_are_those_of_a_plain_run(typing, model, options):
    x, W = tf.placeholder(tf.float32, [None, 2]), tf.Variable(tf.random_normal([2, 2]))
    train = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_mean(tf.square(model(x, W))))
    plain, session = started(), started()
    for batch in np.random.default_rng(0).normal(size=(5, 3, 2)):
        typing("c")
        with debug.stepping(**options):
            stepped = session.run([train, tf.global_variables()], {x: batch})[1]
        expected = plain.run([train, tf.global_variables()], {x: batch})[1]
        assert [value.tobytes() for value in stepped] == [value.tobytes() for value in expected]


def test_a_loop_is_stepped_turn_by_turn_in_both_directions(typing, capsys):
    x = tf.constant(2.0)
    _, cube = tf.while_loop(lambda i, power: i < 3, lambda i, power: (i + 1, power * x), [0, 1.0])
    slope = tf.gradients(cube, x)
    typing("display float(power)", "next", *["next"] * 40, "continue")
    with debug.stepping(at="next_i"):
        assert tf.Session().run(slope) == [12]
    shown = re.findall(r"display float\(power\): ([\d.]+)", capsys.readouterr().out)
    assert shown == ["1.0", "2.0", "4.0", "8.0", "4.0", "2.0", "1.0"]


def test_a_variable_has_its_numbers_even_if_its_branch_is_not_taken(typing, capsys):
    W, x = tf.Variable(2.0), tf.constant(1.0)
    slope = tf.gradients(tf.cond(x < 0, lambda: W * x, lambda: x), x)
    session = started()
    typing("p float(W)", "c")
    with debug.stepping():
        session.run(slope)
    assert "(Pdb) 2.0" in capsys.readouterr().out


def test_data_keeps_its_name_and_the_graph_does_not_grow(typing, source):
    x_train, terms = [1, 2, 3], [tf.constant(1.0), tf.constant(2.0)]
    y = tf.add_n(terms) * x_train
    count = len(y.graph.ops)
    typing("c")
    with debug.stepping():
        tf.Session().run(y)
    assert "y = (terms_0 + terms_1) * x_train" in source()
    assert len(y.graph.ops) == count


def test_fed_variables_and_strings(typing):
    W, text = tf.Variable(1.0), tf.placeholder(tf.string)
    fetches = [tf.gradients(W * W, W)[0], text + "!", text]
    typing("c")
    with debug.stepping():
        assert tf.Session().run(fetches, {W: 3.0, text: "é"})[:2] == [6, "é!".encode()]


# Text stays text

AWKWARD = '"\'\'\'"""\\\n1/0\r1/0\x0c\x00\u2028</script> é 日本 {0}'


def test_strings_and_attributes_are_never_code(typing, source):
    tagged = OpDef("Tagged\n1/0", lambda x, **attrs: np.array(repr(attrs).encode(), object))
    text = tf.constant(AWKWARD, name="class")
    values = {AWKWARD: text + text, "def": build(tagged, text, name="tag", **{"note": AWKWARD, "a b": 1})}
    expected = tf.Session().run(values)
    typing("c")
    with debug.stepping():
        assert tf.Session().run(values) == expected
    assert "\n1/0" not in source()


@needs_utf8_names
def test_awkward_paths_and_source_lines(typing, source, tmp_path, monkeypatch):
    script = tmp_path / "é 日本 '#{0}.py"
    line = 'λ = np = run = abs = tf.square(x)  # """ coding: latin-1 </script> é \x0c 1/0 \\'
    script.write_text(
        f"x = tf.constant(3.0)\n{line}\nwith stepping:\n y = tf.Session().run(tf.gradients(λ, x))", "utf-8"
    )
    scope = {"tf": tf, "stepping": debug.stepping()}
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))  # a console with no ᵀ
    typing("ll", "c")
    exec(compile(script.read_bytes(), script, "exec"), scope)
    assert scope["y"] == [6]
    assert "λ = x ** 2" in source()
    assert f"{script.name}:2" in source() and '""" coding: latin-1 </script> é' in source()


def test_constants_are_written_to_the_last_bit(typing):
    values = [np.float32(7.038531e-26), np.float16(0.1), 1 / np.float64(3), np.float32(-0.0), np.float32("nan")]
    values += [np.int64(2**63 - 1), np.zeros((0, 3), np.float32), np.array([True, False]), np.arange(100)]
    fetches = [tf.identity(tf.constant(value)) for value in values]
    typing("c")
    with debug.stepping():
        results = tf.Session().run(fetches)
    assert [(x.dtype, x.shape, x.tobytes()) for x in results] == [(x.dtype, x.shape, x.tobytes()) for x in values]


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="POSIX permissions")
def test_the_file_has_one_path_in_a_private_folder(typing, capsys, tmp_path):
    (tmp_path / "minigraph").mkdir()
    (tmp_path / "minigraph").chmod(0o777)
    for value in (1, 2):
        typing("c")
        with debug.stepping():
            tf.Session().run(tf.square(value))
    (path,) = set(re.findall(r"> (.*\.py)\(", capsys.readouterr().out))
    assert Path(path).parent == tmp_path / "minigraph"
    assert Path(path).parent.stat().st_mode & 0o777 == 0o700
