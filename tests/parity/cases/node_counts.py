"""The number of nodes after each call in minigraph's table of node counts, and in the midst of branches and loops."""


def _count(tf):
    """With only the graph's seed, a random op's second seed is the number of nodes before it."""
    tf.set_random_seed(1)
    tf.random_uniform([])
    return [op for op in tf.get_default_graph().get_operations() if op.type == "RandomUniform"][-1].get_attr("seed2")


def _after_each(tf, *calls):
    counts = []
    for call in calls:
        call()
        counts.append(_count(tf))
    return counts


def _fed(tf, *shapes):
    return [tf.placeholder(tf.float32, shape) for shape in shapes]


def _small_graph(tf):
    with tf.Graph().as_default() as graph:
        tf.reshape(tf.placeholder(tf.float32), [-1])
    return graph.as_graph_def()


def composed_ops(tf):
    x, rows, cube, images, anything = _fed(tf, [3, 3], [None, 3], [3, 3, 3], [2, 4, 4, 3], None)
    ids, longs = tf.constant([0, 0, 1]), tf.constant([0, 0, 1], tf.int64)
    return _after_each(
        tf,
        lambda: tf.cross(x, x),
        lambda: tf.diag(x),
        lambda: tf.diag_part(rows),
        lambda: tf.div_no_nan(x, x),
        lambda: tf.truncatediv(ids, ids),
        lambda: tf.import_graph_def(_small_graph(tf)),
        lambda: tf.dynamic_partition(x, ids, 2),
        lambda: tf.nn.lrn(images),
        lambda: tf.matrix_triangular_solve(x, x),
        lambda: tf.segment_sum(x, ids),
        lambda: tf.assert_equal(x, rows),
        lambda: tf.boolean_mask(x, ids > 0),
        lambda: [tf.confusion_matrix(ids, ids), tf.confusion_matrix(ids, longs)],
        lambda: [tf.sort(x), tf.argsort(x), tf.sort(x, -1, "DESCENDING")],
        lambda: [tf.tensordot(x, x, 1), tf.tensordot(rows, x, 1), tf.tensordot(rows, rows, 1)],
        lambda: tf.unsorted_segment_mean(x, ids, 2),
        lambda: tf.nn.weighted_cross_entropy_with_logits(x, x, 2.0),
        lambda: [tf.nn.zero_fraction(x), tf.nn.zero_fraction(anything)],
        lambda: [tf.sequence_mask(ids, 3), tf.sequence_mask(longs, 3)],
        lambda: tf.transpose(anything),
        lambda: [tf.zeros([ids[0], 2]), tf.ones([2, ids[0]]), tf.zeros([2, 3, ids[0], 4])],
        lambda: [tf.nn.softmax(cube, axis) for axis in (0, 2, -1, -2)],
    )


def losses(tf):
    x, rows, cube = _fed(tf, [3, 3], [None, 3], [3, 3, 3])
    ids, grid, some, unknown = [tf.placeholder(tf.int32, shape) for shape in ([3], [3, 3], [None, 3], None)]
    sparse = tf.nn.sparse_softmax_cross_entropy_with_logits
    return _after_each(
        tf,
        lambda: tf.nn.softmax_cross_entropy_with_logits_v2(x, x),
        lambda: [sparse(labels=a, logits=b) for a, b in [(ids, x), (grid, cube), (some, cube)]],
        lambda: tf.losses.mean_squared_error(x, x),
        lambda: tf.losses.mean_squared_error(rows, rows, rows),
        lambda: tf.losses.sparse_softmax_cross_entropy(ids, x),
        lambda: tf.losses.sparse_softmax_cross_entropy(unknown, x),
    )


def layers(tf):
    rows, images, batch = _fed(tf, [None, 3], [None, 4, 4, 3], [2, 4, 4, 3])
    flags, norm = (False, True, tf.placeholder(tf.bool, [])), tf.layers.batch_normalization
    return _after_each(
        tf,
        lambda: tf.layers.conv2d(images, 2, 2),
        lambda: [tf.layers.conv2d(images, 2, 2, padding=side, dilation_rate=2) for side in ("same", "valid")],
        lambda: [tf.layers.conv2d_transpose(images, 2, 2, padding=side) for side in ("same", "valid")],
        lambda: tf.layers.dropout(rows, training=flags[-1]),
        lambda: [tf.layers.flatten(images), tf.layers.flatten(batch)],
        lambda: [norm(rows, training=flag) for flag in flags],
        lambda: [norm(images, [1, 2], training=flag) for flag in flags],
        lambda: [norm(images, training=flag) for flag in flags],
        lambda: [norm(images, center=False), norm(images, scale=False)],
        lambda: [tf.contrib.layers.batch_norm(rows, is_training=flag) for flag in flags],
        lambda: tf.contrib.layers.batch_norm(images, center=False, scale=True, updates_collections=None),
    )


def words_and_sequences(tf):
    weights, biases, few, many, known, unknown = _fed(tf, [9, 3], [9], [None, 3], [220, 3], [2, 9, 3], [2, None, 3])
    labels, sides = tf.placeholder(tf.int32, [None, 1]), ("same", "valid", "causal")
    objects = [tf.layers.Conv2D(2, 2, padding=side, dilation_rate=gap) for gap in (1, 2) for side in sides[:2]]
    return _after_each(
        tf,
        lambda: [tf.nn.nce_loss(weights, biases, labels, x, count, 9) for x in (few, many) for count in (4, 5)],
        lambda: [tf.nn.sampled_softmax_loss(weights, biases, labels, x, 5, 9) for x in (few, many)],
        *[lambda layer=layer: layer(layer(tf.ones([1, 9, 9, 2]))) for layer in objects],
        lambda: tf.layers.conv1d(known, 2, 3),
        lambda: [tf.layers.conv1d(x, 2, 3, 1, side, dilation_rate=2) for x in (known, unknown) for side in sides],
    )


def datasets(tf):
    data, names, inside = tf.data.Dataset.range(3), tf.placeholder(tf.string), []
    features = {"a": tf.FixedLenFeature([], tf.int64), "b": tf.FixedLenFeature([], tf.int64, 1)}

    def noted(x):
        tf.square(x)
        inside.append(tf.random_uniform([]).op.inputs[0].op.inputs[0].op.get_attr("seed2"))
        return x

    return inside, _after_each(
        tf,
        lambda: data.shuffle(2),  # before the graph has a seed
        lambda: [data.shuffle(2), data.cache(), data.batch(2), data.padded_batch(2, [])],
        lambda: [data.map(noted), data.map(tf.square, 2), data.filter(lambda x: x > 0)],
        lambda: tf.data.Dataset.from_generator(list, tf.int32),
        lambda: [tf.data.TextLineDataset("a"), tf.data.TFRecordDataset(["a"]), tf.data.TFRecordDataset(names)],
        lambda: [data.make_one_shot_iterator().get_next(), data.make_initializable_iterator()],
        lambda: tf.parse_single_example(tf.constant(""), features),
        lambda: tf.parse_example(names, features),
    )


def queues(tf):
    return _after_each(tf, lambda: tf.train.string_input_producer(["a"]), lambda: tf.train.batch([1], 2))


def savers_and_averages(tf):
    variables = [tf.Variable(1.0), tf.Variable([2.0])]
    return _after_each(
        tf,
        lambda: tf.train.Saver(),
        lambda: tf.train.Saver(reshape=True),
        lambda: tf.train.Saver(sharded=True),
        lambda: tf.train.ExponentialMovingAverage(0.9).apply(variables),
    )


def branches_and_loops(tf):
    x, total, inside = tf.constant(1.0), tf.Variable(0.0), []

    def noted(result):
        inside.append(_count(tf))
        return result

    return inside, _after_each(
        tf,
        lambda: tf.cond(x > 0, lambda: noted([x + 1, x + 2]), lambda: noted([x - 1, x - 2])),
        lambda: tf.cond(x > 0, lambda: [tf.assign_add(total, 1.0), x + 2], lambda: [x - 1, x - 2]),
        lambda: tf.while_loop(lambda a, b: noted(a < x), lambda a, b: noted([a + 1, b * 2]), [0.0, 1.0]),
        lambda: tf.while_loop(lambda a: a < x, lambda a: a + x, [0.0], back_prop=False),
    )
