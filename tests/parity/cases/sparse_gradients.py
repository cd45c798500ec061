"""Which gradients are IndexedSlices, and which rows they hold. Optimizers and clipping treat those differently."""

import numpy as np

TABLE = np.arange(1, 9, dtype=np.float32).reshape(4, 2) / 4
OTHER = TABLE[::-1] + 0.125


def _form(grad):
    """A sparse gradient's rows, sorted, as their order means nothing."""
    if not hasattr(grad, "indices"):
        return grad
    rows = np.column_stack([grad.indices, grad.values])
    return {"rows": np.array(sorted(rows.round(4).tolist()), np.float32), "shape": grad.dense_shape.tolist()}


def _forms(tf, functions, then_gather=False):
    """The gradient of a table through each function."""
    table, grads = tf.Variable(TABLE), {}
    for name, function in functions.items():
        y = tf.gather(function(table), [1, 0, 1]) if then_gather else function(table)
        (grads[name],) = tf.gradients(tf.square(y), table)
    sess = tf.Session()
    sess.run(table.initializer)
    return {name: _form(grad) for name, grad in sess.run(grads).items()}


def _unknown(tf, value, shape=None):
    return tf.placeholder_with_default(value, shape)


def _loop(tf, body, start, turns=2):
    return tf.while_loop(lambda i, x: i < turns, lambda i, x: (i + 1, body(i, x)), (0, start))[1]


def ops_that_pick(tf):
    functions = {
        "gather": lambda t: tf.gather(t, [[3, 1], [1, 1]]),
        "gather one": lambda t: tf.gather(t, 2),
        "gather columns": lambda t: tf.gather(t, [1, 1], axis=1),
        "gather axis -2": lambda t: tf.gather(t, [1, 1], axis=-2),
        "gather constant axis": lambda t: tf.gather(t, [1, 1], axis=tf.constant(0)),
        "gather computed axis": lambda t: tf.gather(t, [1, 1], axis=tf.constant(1) - 1),
        "gather fed axis": lambda t: tf.gather(t, [1, 1], axis=_unknown(tf, 0, [])),
        "gather of gather": lambda t: tf.gather(tf.gather(t, [3, 1, 2]), [0, 0]),
        "gather_nd rows": lambda t: tf.gather_nd(t, [[3], [1], [3]]),
        "gather_nd int64": lambda t: tf.gather_nd(t, np.array([[3], [1], [3]], np.int64)),
        "gather_nd batches": lambda t: tf.gather_nd(t, [[[3], [3]]]),
        "gather_nd elements": lambda t: tf.gather_nd(t, [[3, 0], [3, 0]]),
        "gather_nd unknown depth": lambda t: tf.gather_nd(t, _unknown(tf, [[3], [3]], [None, None])),
        "embedding_lookup": lambda t: tf.nn.embedding_lookup(t, [[3, 3]]),
        "embedding_lookup max_norm": lambda t: tf.nn.embedding_lookup([t], [3, 0, 3], max_norm=1.0),
        "boolean_mask": lambda t: tf.boolean_mask(t, [True, False, True, False]),
        "boolean_mask elements": lambda t: tf.boolean_mask(t, TABLE > 1),
        "boolean_mask columns": lambda t: tf.boolean_mask(t, [True, False], axis=1),
        "dynamic_partition": lambda t: tf.dynamic_partition(t, [0, 1, 1, 0], 2)[1],
        "segment_sum": lambda t: tf.segment_sum(t, [0, 0, 1, 1]),
        "segment_mean": lambda t: tf.segment_mean(t, [0, 0, 1, 1]),
        "unsorted_segment_sum": lambda t: tf.unsorted_segment_sum(t, [1, -1, 1, 0], 2),
        "unsorted_segment_mean": lambda t: tf.unsorted_segment_mean(t, [1, 0, 1, 0], 2),
        "index": lambda t: t[1],
        "slice": lambda t: tf.slice(t, [1, 0], [2, 2]),
        "top_k": lambda t: tf.nn.top_k(t)[0],
        "sort": lambda t: tf.sort(t, 0),
    }
    return _forms(tf, functions)


def ops_before_a_gather(tf):
    functions = {
        "identity": tf.identity,
        "read_value": lambda t: t.read_value(),
        "tuple": lambda t: tf.tuple([t * 1, tf.identity(t)])[1],
        "default": lambda t: _unknown(tf, t, [4, 2]),
        "Print": lambda t: tf.Print(t, [0], first_n=0),
        "check_numerics": lambda t: tf.check_numerics(t, ""),
        "cast": lambda t: tf.cast(t, tf.float64),
        "add_n": lambda t: tf.add_n([t, tf.constant(OTHER), t]),
        "add_n of one": lambda t: tf.add_n([t]),
        "accumulate_n": lambda t: tf.accumulate_n([t, tf.constant(OTHER)]),
        "accumulate_n of one": lambda t: tf.accumulate_n([t]),
        "add": lambda t: t + OTHER,
        "add scalar": lambda t: t + 1,
        "subtract": lambda t: t - OTHER,
        "negative": lambda t: -t,
        "multiply": lambda t: t * OTHER,
        "scalar_mul": lambda t: tf.scalar_mul(2.0, t),
        "mod": lambda t: t % OTHER,
        "squared_difference": lambda t: tf.squared_difference(t, OTHER),
        "bias_add": lambda t: tf.nn.bias_add(t, [1.0, 2.0]),
        "bias": lambda t: tf.nn.bias_add(OTHER, t[0]),
        "reshape": lambda t: tf.reshape(t, [4, 2]),
        "squeeze": tf.squeeze,
        "expand_dims": lambda t: tf.expand_dims(t, 1),
        "transpose": lambda t: tf.transpose(t, [0, 1]),
        "tile": lambda t: tf.tile(t, [2, 2]),
        "broadcast_to": lambda t: tf.broadcast_to(t, [4, 2]),
        "pad": lambda t: tf.pad(t, [[1, 0], [0, 0]]),
        "stack": lambda t: tf.stack([t, t]),
        "split": lambda t: tf.split(t, 2)[0],
        "split in one": lambda t: tf.split(t, 1)[0],
        "whole slice": lambda t: t[:],
        "reduce over nothing": lambda t: tf.reduce_sum(t, []),
        "mean over nothing": lambda t: tf.reduce_mean(t, []),
        "einsum": lambda t: tf.einsum("ij->ij", t),
        "where": lambda t: tf.where(TABLE > 1, t, OTHER),
        "clip_by_value": lambda t: tf.clip_by_value(t, 0.0, 1.0),
        "dropout of nothing": lambda t: tf.nn.dropout(t, keep_prob=1.0),
        "dropout layer at rest": tf.layers.dropout,
        "flatten": tf.layers.flatten,
        "stop_gradient": lambda t: tf.add_n([t, tf.stop_gradient(t)]),
        "concat one": lambda t: tf.concat([t], 0),
        "concat rows": lambda t: tf.concat([OTHER[:1], t, OTHER], 0),
        "concat rows twice": lambda t: tf.concat([t, t], -2),
        "concat columns": lambda t: tf.concat([OTHER, t], 1),
        "concat last axis": lambda t: tf.concat([t, OTHER, t], -1),
        "concat unknown sizes": lambda t: tf.concat([_unknown(tf, OTHER[:1]), _unknown(tf, t, [None, None])], 0),
        "scatter_nd": lambda t: tf.scatter_nd([[1], [0], [3], [1]], t, [4, 2]),
        "segment_sum": lambda t: tf.unsorted_segment_sum(t, [1, 0, 1, 2], 3),
    }
    return _forms(tf, functions, then_gather=True)


def sums_of_gradients(tf):
    functions = {
        "sparse": lambda t: tf.gather(t, [1, 2]) * tf.gather(t, np.array([1, 1], np.int64)) + tf.gather(t, 3),
        "dense last": lambda t: tf.gather(t, [1, 1]) + tf.reduce_sum(t),
        "dense first": lambda t: tf.reduce_sum(t) + tf.gather(t, [1, 1]),
    }
    return _forms(tf, functions)


def _branches(tf, taken):
    def cond(yes, no):
        return tf.cond(_unknown(tf, taken, []), yes, no)

    functions = {
        "both": lambda t: cond(lambda: tf.gather(t, [1, 1]), lambda: tf.gather(t, np.array([2], np.int64))),
        "one": lambda t: cond(lambda: tf.gather(t, [1, 1]), lambda: tf.ones([2, 2])),
        "one dense": lambda t: cond(lambda: tf.gather(t, [1, 1]), lambda: t * 2),
        "both dense": lambda t: cond(lambda: t * 3, lambda: t * 2),
        "dense and sparse in one": lambda t: cond(lambda: tf.gather(t, 1) * t, lambda: tf.gather(t, [2])),
        "nested": lambda t: cond(
            lambda: cond(lambda: tf.gather(t, 1), lambda: tf.gather(t, 2)), lambda: tf.gather(t, 3)
        ),
        "also outside": lambda t: cond(lambda: tf.gather(t, 1), lambda: tf.gather(t, 2)) * tf.gather(t, 1),
        "gather after": lambda t: tf.gather(cond(lambda: tf.identity(t), lambda: tf.constant(OTHER)), [1, 1]),
        "gather after the table itself": lambda t: tf.gather(cond(lambda: t, lambda: t * 2), [1, 1]),
        "loop inside": lambda t: cond(
            lambda: tf.foldl(lambda a, i: a + tf.gather(t, i), TABLE[:, 0].astype(np.int32), OTHER[0]),
            lambda: tf.gather(t, 3),
        ),
        "case": lambda t: tf.case([(_unknown(tf, taken, []), lambda: tf.gather(t, 1))], lambda: tf.gather(t, 2)),
    }
    return _forms(tf, functions)


def the_first_branch(tf):
    return _branches(tf, True)


def the_second_branch(tf):
    return _branches(tf, False)


def loops(tf):
    ids, row = np.array([3, 1, 3], np.int32), OTHER[0]

    functions = {
        "while": lambda t: _loop(tf, lambda i, x: x * tf.gather(t, i + 1), row),
        "dense too": lambda t: _loop(tf, lambda i, x: x * tf.gather(t, i + 1) + t[0], row),
        "nested": lambda t: _loop(tf, lambda i, x: _loop(tf, lambda j, y: y * tf.gather(t, i + j + 1), x), row),
        "map_fn": lambda t: tf.map_fn(lambda i: tf.gather(t, i), ids, tf.float32),
        "scan": lambda t: tf.scan(lambda x, i: x * tf.gather(t, i), ids, row),
        "foldr": lambda t: tf.foldr(lambda x, i: x * tf.gather(t, i), ids, row),
        "gather from each row": lambda t: tf.map_fn(lambda x: tf.gather(x, [1, 1]), t),
        "gather after map_fn": lambda t: tf.gather(tf.map_fn(tf.identity, t), [1, 1]),
    }
    return _forms(tf, functions)


def a_loop_of_no_turns_still_names_row_0(tf):
    table = tf.constant(TABLE)
    (grad,) = tf.gradients(_loop(tf, lambda i, x: x * tf.gather(table, i + 1), OTHER[0], 0), table)
    return tf.Session().run([grad.indices, grad.values])


def a_table_that_a_loop_carries(tf):
    def total(t):
        return tf.while_loop(lambda i, *_: i < 2, lambda i, u, x: (i + 1, u, x * tf.gather(u, i)), (0, t, OTHER[0]))[2]

    functions = {
        "gather inside": total,
        "gather after": lambda t: tf.gather(_loop(tf, lambda i, x: x, tf.identity(t)), [1, 1]),
        "changed, then gather": lambda t: tf.gather(_loop(tf, lambda i, x: x * x, t * 1), _unknown(tf, [1, 1], [None])),
        "changed in no turns": lambda t: tf.gather(
            _loop(tf, lambda i, x: x * x, tf.identity(t), 0), _unknown(tf, [1], [None])
        ),
        "changed in two": lambda t: tf.gather(_loop(tf, lambda i, x: x * x, tf.identity(t)), _unknown(tf, [1], [None])),
        "added, then gather": lambda t: tf.gather(_loop(tf, lambda i, x: tf.add_n([x, t]), OTHER), [1, 1]),
    }
    return _forms(tf, functions)


def sparse_grad_ys(tf):
    table = tf.constant(TABLE)
    seed = tf.IndexedSlices(tf.constant(OTHER[:2]), tf.constant([2, 2]), tf.constant([4, 2]))
    grads = [tf.gradients(y, table, seed)[0] for y in (table, tf.identity(table), table * 2)]
    return [_form(grad) for grad in tf.Session().run(grads)]


def functions_of_a_sparse_gradient(tf):
    grad = tf.IndexedSlices(tf.constant(OTHER[:2]), tf.constant([2, 2]), tf.constant([4, 2]))
    results = {
        "cast": tf.cast(grad, tf.float64),
        "cast to the same": tf.cast(grad, tf.float32),
        "to_double": tf.to_double(grad),
        "scalar_mul": tf.scalar_mul(2.0, grad),
        "negative": -grad,
        "tf.negative": tf.negative(grad),
        "multiply": tf.multiply(grad, 2.0),
        "identity": tf.identity(grad),
        "stop_gradient": tf.stop_gradient(grad),
        "tuple": tf.tuple([grad, tf.constant(1.0)])[0],
        "add_n": tf.add_n([grad, grad]),
        "add_n of one": tf.add_n([grad]),
        "clip_by_value": tf.clip_by_value(grad, 0.0, 1.5),
        "clip_by_norm": tf.clip_by_norm(grad, 1.0),
        "clip_by_global_norm": tf.clip_by_global_norm([grad], 1.0)[0][0],
        "cond": tf.cond(tf.constant(True), lambda: grad, lambda: tf.clip_by_norm(grad, 1.0)),
    }
    return {name: _form(result) for name, result in tf.Session().run(results).items()}


def _trained(tf, look_up):
    """The table and its slots after twelve clipped steps of each optimizer."""
    ids, steps, state = tf.placeholder(tf.int32, [None]), [], []
    for optimizer in (
        tf.train.MomentumOptimizer(0.05, 0.9),
        tf.train.RMSPropOptimizer(0.05, momentum=0.5),
        tf.train.AdadeltaOptimizer(1.0, epsilon=1e-3),
        tf.train.AdagradOptimizer(0.1),
    ):
        table = tf.Variable(TABLE)
        grads, _ = tf.clip_by_global_norm(tf.gradients(tf.square(look_up(table, ids) + 1), [table]), 5.0)
        steps.append(optimizer.apply_gradients([(grads[0], table)]))
        state.append([table] + [optimizer.get_slot(table, name) for name in optimizer.get_slot_names()])
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    for batch in [[0, 3], [1, 1, 2], [2], [3, 3]] * 3:
        sess.run(steps, {ids: batch})
    return sess.run(state)


def training_through_concat_cast_and_gather_nd(tf):
    def look_up(table, ids):
        return tf.gather_nd(tf.cast(tf.concat([tf.zeros([1, 2]), table], 0), tf.float64), ids[:, None] + 1)

    return _trained(tf, look_up)


def training_through_boolean_mask(tf):
    return _trained(tf, lambda table, ids: tf.boolean_mask(table, tf.equal(tf.range(4), ids[0])))


def training_through_a_branch(tf):
    return _trained(tf, lambda table, ids: tf.cond(ids[0] < 3, lambda: tf.gather(table, ids), lambda: tf.ones([1, 2])))


def training_through_a_loop(tf):
    return _trained(tf, lambda table, ids: tf.map_fn(lambda i: tf.gather(table, i), ids, tf.float32))


def _started(tf):
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def many_lookups_into_one_table(tf):
    table = tf.Variable(np.arange(10.0).reshape(5, 2))
    rows = [tf.gather(table, np.array([n % 5, n % 3], "int64" if n % 2 else "int32")) * n for n in range(23)]
    (grad,) = tf.gradients(tf.reduce_sum(tf.add_n(rows) ** 2), table)
    return type(grad).__name__, _started(tf).run(tf.convert_to_tensor(grad))


def lookups_in_a_loop_have_a_sparse_gradient(tf):
    table, turns = tf.Variable(np.arange(10.0).reshape(5, 2)), tf.placeholder(tf.int32, [])

    def body(i, total):  # each turn looks up one row more
        return i + 1, total * 0.5 + tf.reduce_sum(tf.gather(table, tf.range(i)) ** 2)

    total = tf.while_loop(lambda i, total: i < turns, body, [0, np.float64(0)])[1]
    (grad,) = tf.gradients(total, table)
    sess, dense = _started(tf), tf.convert_to_tensor(grad)
    return type(grad).__name__, [sess.run(dense, {turns: n}) for n in (1, 4, 5, 2)]


def lookups_in_nested_loops(tf):
    table, ids = tf.Variable(np.arange(10.0).reshape(5, 2)), tf.placeholder(tf.int32, [None, None])
    rows = tf.map_fn(lambda row: tf.map_fn(lambda i: tf.gather(table, i) ** 2, row, tf.float64), ids, tf.float64)
    step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(rows))
    sess = _started(tf)
    for _ in range(4):
        sess.run(step, {ids: [[0, 1, 1], [4, 1, 0]]})
    return sess.run(table)
