"""**3.** `area_1`. A graph never replaces an op, so `"area:0"` is still the first one. That is also what happens when
you run a cell that builds ops a second time.
"""


def impossible_feed():
    return {area: 10, price: 2, width: 1}  # width now matters to the perimeter alone


def two_dice():
    first, second = (tf.random_uniform([], 1, 7, tf.int32) for _ in range(2))
    return first + second, tf.equal(first, second)
