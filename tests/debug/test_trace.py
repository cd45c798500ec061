import io
import re
import subprocess
import sys
from contextlib import redirect_stdout

import numpy as np
import pytest

import minigraph as tf
from minigraph import debug
from minigraph.debug.text.formulas import Term, filled
from minigraph.ops.helpers.node_counts import node_count


@pytest.fixture
def sess():
    with tf.Session() as session:
        yield session


def start(sess):
    sess.run(tf.global_variables_initializer())


def test_a_diamond_step_by_step():
    x = tf.placeholder(tf.float32, [])
    a = tf.square(x)
    b = tf.sin(x)
    y = a * b
    trace = debug.trace(y, [x], {x: 2.0})

    assert [step.op for step in trace] == [y.op, b.op, a.op]
    assert [step.rule for step in trace] == [
        "dL/da = dL/dy · b\ndL/db = a · dL/dy",
        "dL/dx += dL/db · cos(x)",
        "dL/dx += dL/da · 2 · x",
    ]
    last = trace[-1]
    assert (last.name, last.value, last.origin.source) == ("a", 4, "a = tf.square(x)")
    assert last.incoming == pytest.approx(np.sin(2))
    assert last.contributions == {0: pytest.approx(4 * np.sin(2))}
    assert trace[1].sums == {0: pytest.approx(4 * np.cos(2))}
    assert last.sums[0] == trace.gradients[0] == pytest.approx(4 * np.sin(2) + 4 * np.cos(2))
    assert re.search(r"test_trace.py:\d+ +dL/dx \+= dL/da · 2 · x +3.637 +1.973\n", str(trace))
    assert str(trace).endswith("dL/dx = 1.973")


def test_variables_carry_the_users_names_and_are_the_default_xs(sess):
    x = tf.placeholder(tf.float32, [None, 2])
    W, b, _unused = tf.Variable([[1.0], [2.0]]), tf.Variable([0.5]), tf.Variable(0.0)
    z = tf.matmul(x, W)
    y = z + b
    start(sess)
    trace = debug.trace(y, feed_dict={x: [[1, 2], [3, 4]]})
    assert [step.rules for step in trace] == [
        {0: "dL/dz = dL/dy", 1: "dL/db = sum(dL/dy, axis=0)"},
        {1: "dL/dW = xᵀ · dL/dz"},
    ]
    assert [gradient.tolist() for gradient in trace.gradients] == [[[4], [6]], [2]]
    assert trace.value(W).tolist() == [[1], [2]] and trace.value(y).tolist() == [[5.5], [11.5]]
    assert "L = sum(y) = 17" in str(trace)


@pytest.mark.parametrize(
    ("function", "rule"),
    [
        (lambda a, b: tf.matmul(a, b, transpose_a=True), "dL/da = b · (dL/dy)ᵀ\ndL/db = a · dL/dy"),
        (lambda a, b: tf.matmul(a, b, transpose_b=True), "dL/da = dL/dy · b\ndL/db = (dL/dy)ᵀ · a"),
        (lambda a, b: tf.matmul(a, a), "dL/da += dL/dy · aᵀ\ndL/da += aᵀ · dL/dy"),
        (lambda a, b: a / b, "dL/da = dL/dy / b\ndL/db = −dL/dy ⊙ (y / b)"),
        (lambda a, b: tf.nn.softmax(a, 0), "dL/da = (dL/dy − sum(dL/dy ⊙ y, axis=0, keep_dims=True)) ⊙ y"),
    ],
)
def test_rules_honour_attributes_and_brackets(function, rule):
    a, b = tf.constant(np.eye(2) + 1), tf.constant(np.eye(2) + 2)
    y = function(a, b)
    assert debug.trace(y, [a, b])[0].rule == rule


def test_every_bracketing_of_the_arithmetic_formulas_means_what_was_built():
    formulas = [
        "{0} + {1}",
        "{0} − {1}",
        "{0} · {1}",
        "{0} / {1}",
        "{0} ^ {1}",
        "{0} mod {1}",
        "−{0}",
        "{0}²",
        "1 / {0}",
    ]

    def evaluate(text):
        return eval(text.translate(str.maketrans({"−": "-", "·": "*", "^": "**", "²": "**2"})).replace("mod", "%"))

    leaves = [Term("3"), Term("2")]
    inner = [filled(formula, leaves) for formula in formulas]
    for formula in formulas:
        for left in inner:
            for right in inner:
                safe = formula.format(f"({left.text})", f"({right.text})")
                assert evaluate(filled(formula, [left, right]).text) == pytest.approx(evaluate(safe)), safe


def test_a_rules_text_follows_the_ops_that_it_builds():
    plain = tf.OpDef("Plain", np.exp)
    x = tf.constant(1.0)
    odd = tf.OpDef("Odd", np.exp, gradient=lambda op, grad: [(grad - 1.0) * tf.build(plain, -op.inputs[0])])
    y = tf.build(odd, x)
    assert debug.trace(y, x)[0].rule == "dL/dx = (dL/dy − 1) · Plain(−x)"


def everything(graph):
    owners = [
        (len(op.outputs), [len(a.results) for a in op.attrs.values() if hasattr(a, "results")]) for op in graph.ops
    ]
    return list(graph.ops), dict(graph.ops_by_name), dict(graph.name_counts), node_count(graph), owners


def noisy_model():
    tf.set_random_seed(1)
    w, runs = tf.Variable(np.linspace(1, 2, 8, dtype=np.float32)), tf.Variable(0)

    def body(i, h):
        return i + 1, tf.cond(i > 0, lambda: tf.sin(tf.nn.dropout(h, 0.9) * w), lambda: tf.tanh(h))

    with tf.control_dependencies([runs.assign_add(1)]):
        y = tf.while_loop(lambda i, h: i < 3, body, [0, tf.nn.dropout(w, 0.5)])[1]
    return y, w, runs


def test_looking_changes_nothing_and_shows_what_the_next_run_will_draw(sess):
    y, w, runs = noisy_model()
    start(sess)
    first = sess.run(y)
    before, plans = everything(sess.graph), sess._request.cache_info()
    traces = [debug.trace(y, [w]) for _ in range(2)]
    assert everything(sess.graph) == before and sess._request.cache_info() == plans
    assert sess.run(runs) == 1

    second, gradient = sess.run([y, tf.gradients(y, w)[0]])
    assert not np.array_equal(first, second)
    for trace in traces:
        np.testing.assert_array_equal(trace.value(y), second)
        np.testing.assert_allclose(trace.gradients[0], gradient, 1e-6)
    assert "back through every turn of the loop" in str(traces[0])


def test_a_branch_or_a_loop_is_one_step_that_lists_the_rules_inside():
    x, w = tf.constant(2.0), tf.constant(3.0)

    def body(i, h):
        scaled = h * w
        return i + 1, scaled

    def wave():
        inner = tf.sin(end)
        return inner

    _, end = tf.while_loop(lambda i, h: i < 2, body, [0, x])
    y = tf.cond(end > 0, wave, lambda: tf.exp(end))
    branch, loop = debug.trace(y, [x, w])
    assert branch.rule == "dL/dend = dL/dy back through the true branch"
    assert branch.inner_rules == ["dL/dend = dL/dinner · cos(end)"]
    assert loop.name == "end" and loop.inner_rules == ["dL/dh = dL/dscaled · w", "dL/dw = h · dL/dscaled"]
    assert list(loop.contributions.values()) == pytest.approx([9 * np.cos(18), 12 * np.cos(18)])


def test_a_finalized_graph_stays_so_and_an_error_leaves_no_trace(sess):
    y, w, _ = noisy_model()
    x = tf.placeholder(tf.float32, [], name="x")
    needs_x, no_rule = y * x, tf.sin(tf.build(tf.OpDef("NoRule", np.exp), w)) + y
    start(sess)
    sess.graph.finalize()
    before = everything(sess.graph)
    assert len(debug.trace(y, w)) > 2
    with pytest.raises(tf.errors.InvalidArgumentError, match="must feed a value for placeholder tensor 'x'"):
        debug.trace(needs_x, w)
    with pytest.raises(ValueError, match="Cannot feed value of shape"):
        debug.trace(needs_x, w, {x: [1, 2]})
    with pytest.raises(LookupError, match="NoRule"):
        debug.trace(no_rule, w)
    assert everything(sess.graph) == before and sess.graph.finalized


def test_a_trace_keeps_its_values_and_shares_none(sess):
    x, w = tf.placeholder(tf.float32, [2]), tf.Variable([1.0, 2.0])
    y, bump = x * w + x, tf.group(tf.scatter_add(w, [0], [1.0]), tf.scatter_add(w, [1], [1.0]))
    start(sess)
    fed = np.array([3, 4], np.float32)
    trace = debug.trace(y, [w, x], {x: fed})
    text = str(trace[1])
    fed[:] = 0
    trace.gradients[0][:] = trace.value(w)[:] = 0
    for _ in range(5):
        sess.run(bump)
    assert str(trace[1]) == text and trace.value(x).tolist() == [3, 4] and trace.value(w).tolist() == [1, 2]
    assert sess.run(w).tolist() == [6, 7]


def test_sparse_gradients_several_outputs_and_none(sess):
    table, other = tf.Variable(np.ones((1000, 2), np.float32)), tf.Variable(1.0)
    left, _right = tf.split(tf.gather(table, [3, 3]) + tf.gather(table, [7, 9]), 2)
    y = left * tf.floor(other)
    start(sess)
    trace = debug.trace(y, [table, other])
    expected = sess.run(tf.gradients(y, table)[0])
    assert all(np.array_equal(*pair) for pair in zip(trace.gradients[0], expected)) and trace.gradients[1] is None
    assert trace[2].op.type == "Split" and trace[2].incoming[1] is None
    assert "dL/dtable += scatter(" in str(trace) and "(Floor) is not differentiable" in str(trace)


def test_a_gradient_that_goes_no_further_is_still_shown():
    x = tf.constant(2.0)
    step = debug.trace(3 * tf.stop_gradient(x), x)[-1]
    assert (step.incoming, step.contributions, step.rule) == (3, {}, "no gradient passes through")


def test_feeding_a_variable_or_the_middle_of_a_graph():
    w = tf.Variable(3.0)
    middle = w * w
    y = tf.square(middle)
    assert debug.trace(y, w, {w: 2.0}).gradients == [32]
    assert debug.trace(y, middle, {middle: 5.0}).gradients == [10]
    assert debug.trace([y, middle, w], w, {w.name: 2.0}).gradients == [37]


def test_mistakes_get_clear_errors():
    w = tf.Variable(1.0, name="w")
    y = w * w
    with pytest.raises(ValueError, match=r"variable 'w' is in a session\. Pass session=sess"):
        debug.trace(y, w)
    sess = tf.Session()
    with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized value w"):
        debug.trace(y, w, session=sess)
    with pytest.raises(TypeError, match="not the training op"):
        debug.trace(tf.train.GradientDescentOptimizer(1.0).minimize(y), w, session=sess)
    with pytest.raises(TypeError, match="Session fourth"):
        debug.trace(y, w, sess)
    with pytest.raises(ValueError, match="another graph"):
        debug.trace(y, w, session=tf.Session(graph=tf.Graph()))
    sess.close()
    with pytest.raises(RuntimeError, match="closed Session"):
        debug.trace(y, w, session=sess)


def test_long_traces_are_abridged_and_huge_ones_refused():
    y = x = tf.constant(np.ones((50, 50)))
    for _ in range(300):
        y = tf.sin(y)
    text = str(debug.trace(y, x))
    assert "100 more steps" in text and "(50×50, all " in text and len(text.splitlines()) < 420
    for _ in range(20_000):
        y = tf.identity(y)
    with pytest.raises(ValueError, match=r"20,301 ops, and the limit .* is 20,000"):
        debug.trace(y, x)


def test_prints_on_a_console_that_is_not_utf_8():
    größe = tf.constant(np.ones((9, 9)))
    y = tf.matmul(größe, größe)
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii")) as console:
        print(debug.trace(y, größe), flush=True)
    assert rb"+= dL/dy * gr\xf6\xdfe.T" in console.buffer.getvalue()


def test_the_tools_load_only_when_used():
    code = "import sys; from minigraph import debug; debug.why_none; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pygraphviz", "pdb", "minigraph.debug.tracing.trace"} & set(loaded)
