"""**3.** 3.637, which is 2x sin x. Going from the youngest op to the oldest, the part from `a` comes last."""


def my_gradients(y, xs):
    sums = {y: tf.ones_like(y)}  # dL/d(tensor), from the uses of the tensor that we have passed so far
    for op in reversed(y.graph.get_operations()):
        if any(output in sums for output in op.outputs):
            parts = op.definition.gradient(op, *[sums.get(output) for output in op.outputs])
            for x, part in zip(op.inputs, parts):
                if part is not None and x.dtype.is_floating:
                    part = unbroadcast(part, x) if op.definition.elementwise else tf.convert_to_tensor(part)
                    sums[x] = sums[x] + part if x in sums else part
    return [sums.get(x) for x in xs]


def unbroadcast(part, x):
    """Sum over the axes that x lacks or has only one of. Found in the graph, they need no known shape."""
    sizes = tf.concat([tf.ones([tf.rank(part) - tf.rank(x)], tf.int32), tf.shape(x)], 0)
    axes = tf.where(tf.equal(sizes, 1))[:, 0]
    return tf.reshape(tf.reduce_sum(part, axes), tf.shape(x))
