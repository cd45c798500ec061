import numpy as np
import pytest

import minigraph as tf
from minigraph import debug


@pytest.fixture(autouse=True)
def x():
    return tf.Variable([1.5, 2.5], name="x")


def loop(body, *start):
    return tf.while_loop(lambda i, *rest: i < 3, lambda i, *rest: (i + 1, *body(*rest)), (0, *start))[1:]


def ones():
    return tf.ones([2])


def yes():
    return tf.constant(True)


def no_slope(x):
    return tf.build(tf.OpDef("NoSlope", np.exp, gradient=lambda op, grad: [None]), x)


BLOCKED = {
    "(StopGradient) stops gradients on purpose": lambda x: tf.stop_gradient(x) * 2,
    "(Round) is not differentiable": lambda x: tf.round(x * 2) + 1,
    "(ArgMax) gives int64": lambda x: tf.cast(tf.argmax(x), tf.float32),
    "(Greater) gives bool": lambda x: tf.where(x > 0, ones(), -ones()),
    "(Cast) gives int32": lambda x: tf.cast(x, tf.int32),
    "(PyFunc) is not differentiable": lambda x: tf.py_func(np.exp, [x], tf.float32),
    "(Assign) is not differentiable": lambda x: tf.assign(tf.Variable(ones()), x),
    "(ZerosLike) uses only the shape": lambda x: tf.zeros_like(x, optimize=False),
    "(NoSlope) has a gradient rule that gives None": no_slope,
    "(Print) has a gradient rule that gives None": lambda x: tf.Print(ones(), [x]),
    "cond/Floor' (Floor)": lambda x: tf.cond(yes(), lambda: tf.floor(x), ones),
    "(Less) gives bool": lambda x: tf.cond(x[0] < 0, ones, ones),
    "while/Ceil' (Ceil)": lambda x: loop(lambda a: [a * tf.ceil(x)], ones())[0],
    "while/Less' (Less)": lambda x: tf.while_loop(lambda a: a < x[0], lambda a: a + 1, [0.0]),
    "cond/NoSlope' (NoSlope)": lambda x: loop(lambda a: [tf.cond(yes(), lambda: no_slope(x), lambda: a)], ones())[0],
    "(Floor) is not": lambda x: tf.map_fn(tf.floor, x),
}
OPEN = {
    "one of two paths": lambda x: tf.floor(x) + x,
    "itself": lambda x: x,
    "one branch": lambda x: tf.cond(yes(), lambda: tf.floor(x), lambda: x * 2),
    "the start of a loop": lambda x: loop(lambda a: [a * 2], x)[0],
    "a later turn": lambda x: loop(lambda a, b: [b, b * x], ones(), ones())[0],
    "a scan": lambda x: tf.scan(lambda a, item: a * item, x),
    "a gradient through a branch": lambda x: tf.gradients(tf.cond(yes(), lambda: tf.sin(x * x), ones), x)[0],
}
APART = {
    "nothing shared": lambda x: ones(),
    "another result of a branch": lambda x: tf.cond(yes(), lambda: (ones(), x * 2), lambda: (ones(), ones()))[0],
    "another variable of a loop": lambda x: loop(lambda a, b: [a * 2, b * x], ones(), ones())[0],
    "another start of a loop": lambda x: loop(lambda a, b: [a * 2, b * 2], ones(), x)[0],
}


@pytest.mark.parametrize("reason", BLOCKED)
def test_names_the_op_that_blocks_and_its_line(x, reason):
    y = BLOCKED[reason](x)
    size = len(x.graph.ops)
    answer = debug.why_none(y, x)
    assert len(x.graph.ops) == size
    assert reason in answer and "test_why_none.py:" in answer and len(answer.splitlines()) == 2
    assert tf.gradients(y, x) == [None]


@pytest.mark.parametrize("case", OPEN)
def test_says_when_nothing_blocks(x, case):
    y = OPEN[case](x)
    assert debug.why_none(y, x).startswith("Nothing blocks")
    assert tf.gradients(y, x)[0] is not None


@pytest.mark.parametrize("case", APART)
def test_says_when_there_is_no_path(x, case):
    y = APART[case](x)
    assert "no path" in debug.why_none(y, x)
    assert tf.gradients(y, x) == [None]


def test_lists_each_blocked_path_but_not_an_op_off_the_path(x):
    tf.ceil(x)
    answer = debug.why_none(tf.floor(x) + tf.round(x), x)
    assert "Floor" in answer and "Round" in answer and "Ceil" not in answer


def test_hints_at_the_usual_mistakes(x):
    y = x * 2
    assert "other way round" in debug.why_none(x, y)
    assert "gives the variable 'copy' its first value" in debug.why_none(tf.Variable(y, name="copy") + 1, x)
    count = tf.constant(3)
    assert "is int32" in debug.why_none(tf.cast(count, tf.float32), count)


def test_says_when_a_loop_gives_zeros_instead(x):
    y = loop(lambda a: [tf.floor(a) + ones()], x)[0]
    assert tf.gradients(y, x)[0] is not None
    answer = debug.why_none(y, x)
    assert "(Floor) is not differentiable" in answer and "zeros rather than None" in answer


def test_a_missing_rule_is_an_error_and_not_none(x):
    assert "No gradient defined" in debug.why_none(tf.build(tf.OpDef("NoRule", np.exp), x), x)


def test_works_while_a_loop_is_being_built(x):
    answers = []

    def body(a):
        answers.append(debug.why_none(a + tf.floor(x), x))
        return [a]

    loop(body, ones())
    assert "(Floor)" in answers[0]


def test_minimize_gives_the_same_reason(x):
    loss = tf.reduce_sum(tf.round(x))
    with pytest.raises(ValueError, match="No gradients") as error:
        tf.train.GradientDescentOptimizer(0.1).minimize(loss)
    assert debug.why_none(loss, x) in str(error.value)
