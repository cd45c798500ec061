"""The rules of a run where TensorFlow races, and that a run's writes take effect together or not at all."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minigraph as tf
from minigraph import debug
from minigraph.fast.program import Program


@pytest.fixture(autouse=True, params=[10**9, 0], ids=["walked", "fast"])
def form(request, monkeypatch):
    monkeypatch.setattr(Program, "walks_first", request.param)
    return "walked" if request.param else "fast"


def started():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def after(*ops):
    return tf.control_dependencies(ops)


def test_overwrites_go_before_additions_however_they_are_built():
    v, other = tf.Variable(8.0), tf.Variable(0.0)
    add = v.assign_add(1.0)
    with after(other.assign_add(1.0)):
        halve = v.assign(v / 2)
    in_branch = tf.cond(other < 9, lambda: v.assign(v / 2), lambda: v)
    assert started().run([add, halve, v])[-1] == 5
    assert started().run([add, in_branch, v])[-1] == 5


def test_an_overwrite_that_depends_on_an_addition_goes_after_it():
    v = tf.Variable(8.0)
    with after(v.assign_add(2.0)):
        halve = v.assign(v / 2)
    assert started().run([halve, v.assign_add(1.0), v])[-1] == 6


def test_the_overwrite_with_the_longer_chain_wins():
    v = tf.Variable(1.0)
    slow, quick = v.assign(tf.square(v + 2) + 1), v.assign(3.0)
    assert started().run([slow, quick, v])[-1] == 10


def test_a_use_does_not_see_a_write_that_it_does_not_depend_on():
    v, other = tf.Variable(1.0), tf.Variable(0.0)
    write = v.assign(5.0)
    with after(other.assign_add(1.0)):
        late = v * 1
    uses = [
        late,
        v.read_value() * 1,
        tf.cond(v > 0, lambda: v * 1, lambda: -v),
        tf.cond(v > 0, v.read_value, lambda: -v),
        tf.map_fn(lambda x: x * v, tf.ones([1]))[0],
        tf.while_loop(lambda x: x < 1, lambda x: x + v, [0.0]),
    ]
    assert started().run([write, uses])[1] == [1] * len(uses)


def test_identity_is_a_snapshot():
    v = tf.Variable(1.0)
    old = tf.identity(v)
    with after(old), after(v.assign(5.0)):
        uses = [old * 1, v * 1]
    assert started().run(uses) == [1, 5]


def test_a_gradient_uses_the_value_that_its_forward_op_saw():
    v = tf.Variable(1.0)
    with after(v.assign(3.0)):
        y = v * v
    assert started().run([y, tf.gradients(y, v)[0]]) == [9.0, 6.0]


def test_a_variable_needs_no_value_if_every_use_follows_an_assignment():
    v = tf.Variable(1.0)
    with after(v.assign(3.0)):
        assert tf.Session().run(v + 1) == 4


def test_initialising_again_copies_the_new_value():
    v = tf.Variable(1.0)
    copies = [tf.Variable(v * 2), tf.Variable(v.initialized_value() * 2)]
    sess = started()
    sess.run(v.assign(7.0))
    assert sess.run([v * 1, v.initializer])[0] == 7
    sess.run(v.assign(7.0))
    sess.run(tf.global_variables_initializer())
    assert sess.run(copies) == [2, 2]


def test_two_steps_of_one_optimizer_both_reach_its_slots():
    w, optimizer = tf.Variable(0.0), tf.train.MomentumOptimizer(1.0, 0.5)
    steps = [optimizer.minimize(w * 4), optimizer.minimize(w * 1)]
    assert started().run([steps, optimizer.get_slot(w, "momentum"), w])[1:] == [4 * 0.5 + 1, -4 - 3]


def test_a_run_that_fails_changes_nothing():
    v, table, ids = tf.Variable(0.0), tf.Variable([0.0, 0.0]), tf.placeholder(tf.int32, [1])
    with after(v.assign_add(1.0), tf.scatter_add(table, [0], [1.0])):
        last = tf.gather([1.0], ids)
    sess = started()
    with pytest.raises(tf.errors.InvalidArgumentError):
        sess.run(last, {ids: [5]})
    assert sess.run(v) == 0 and sess.run(table).tolist() == [0, 0]


def test_an_interrupt_at_any_line_leaves_all_updated_or_none():
    dense, table = tf.Variable(tf.zeros([50])), tf.Variable(tf.zeros([3, 50]))
    update = tf.group(dense.assign_add(tf.ones([50])), tf.scatter_add(table, [0, 1, 2], tf.ones([3, 50])))
    sess, interrupted = started(), 0
    for line in range(1, 400):
        sess.run(update)
        countdown = iter(range(line))

        def tracer(frame, event, argument, countdown=countdown):
            if event == "line" and next(countdown, None) is None:
                raise KeyboardInterrupt
            return tracer

        before = sys.gettrace()
        try:
            sys.settrace(tracer)
            sess.run(update)
        except KeyboardInterrupt:
            interrupted += 1
        finally:
            sys.settrace(before)
        assert len(np.unique(np.vstack(sess.run([dense, table])))) == 1
    assert 20 < interrupted < 399


def test_scatters_change_a_table_in_place_and_no_one_else_sees_it(form):
    table, old = tf.Variable(tf.zeros([1000, 4])), tf.Variable(tf.zeros([4]))
    bump = tf.group(tf.scatter_add(table, [3], [[1.0] * 4]), tf.scatter_sub(table, [4], table[3:4]))
    fetches = [bump, table[3], old.assign(table[3])]
    sess = started()
    sess.run(fetches)
    for count in range(1, 4):
        array = sess.resources[table.op].value
        _, row, _ = sess.run(fetches)
        assert (sess.resources[table.op].value is array) == (form == "fast")
        assert row[0] == sess.run(old)[0] == count
    assert sess.run(table)[3:5, 0].tolist() == [4, -6]
    trace = debug.trace(table * table, session=sess)
    sess.run(fetches)
    assert trace.value(table)[3, 0] == 4


def test_a_scatter_reaches_a_value_that_is_laid_out_by_columns():
    table, columns = tf.Variable(tf.zeros([3, 2])), tf.placeholder(tf.int32, [2])
    (grad,) = tf.gradients(tf.gather(table, columns, axis=1), table)
    update = tf.scatter_add(table.assign_add(grad), [0], [[5.0, 5.0]])
    assert started().run(update, {columns: [1, 0]}).tolist() == [[6, 6], [1, 1], [1, 1]]


def test_a_loop_that_scatters_keeps_the_rows_that_it_returned():
    table = tf.Variable(tf.zeros([2, 1]))

    def turn(_):
        row = table[0]
        with after(row), after(tf.scatter_add(table, [0], [[1.0]])):
            return tf.identity(row)

    assert started().run(tf.map_fn(turn, tf.zeros([6]))).ravel().tolist() == [0, 1, 2, 3, 4, 5]


def test_threads_lose_no_update_and_see_none_half_done():
    size, turns = 20_000, 60
    count, dense, table = tf.Variable(0), tf.Variable(tf.zeros([size])), tf.Variable(tf.zeros([2, size]))
    update = tf.group(dense.assign_add(tf.ones([size])), tf.scatter_add(table, [0, 1], tf.ones([2, size])))
    ticket, sess = count.assign(count + 1), started()

    def work(_):
        tickets = []
        for _ in range(turns):
            tickets.append(sess.run([ticket, update])[0])
            assert all(value.min() == value.max() for value in sess.run([dense, table]))
        return tickets

    with ThreadPoolExecutor(4) as pool:
        assert sorted(np.ravel(list(pool.map(work, range(4))))) == list(range(1, 4 * turns + 1))
    assert [value.max() for value in sess.run([dense, table])] == [4 * turns] * 2
