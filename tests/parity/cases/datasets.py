"""tf.data, and the ops that decode text and records."""

import collections
import gzip
import itertools
import os
import tempfile

import numpy as np

Pair = collections.namedtuple("Pair", "first second")


def _drained(tf, sess, element, most=60):
    found = []
    for _ in range(most):
        try:
            found.append(sess.run(element))
        except tf.errors.OutOfRangeError:
            break
    return found


def _all(tf, data, most=60):
    return _drained(tf, tf.Session(), data.make_one_shot_iterator().get_next(), most)


def _twice(tf, data):
    iterator, sess, found = data.make_initializable_iterator(), tf.Session(), []
    element = iterator.get_next()
    for _ in range(2):
        sess.run(iterator.initializer)
        found.append(np.array(_drained(tf, sess, element)))
    return found


def _outcomes(tf, *attempts):
    """What each gives, or the name of what it raises."""
    found = []
    for attempt in attempts:
        try:
            found.append(attempt())
        except Exception as error:
            found.append(type(error).__name__)
    return found


def _with_file(contents, use):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "file")
        with open(path, "wb") as file:
            file.write(contents)
        return use(path)


def _example(tf, **features):
    kinds = {int: "int64_list", float: "float_list", bytes: "bytes_list"}
    example = tf.train.Example()
    for key, values in features.items():
        getattr(example.features.feature[key], kinds[type(values[0])]).value.extend(values)
    return example


def every_order_of_the_usual_stages(tf):
    stages = [
        lambda data: data.shuffle(4, seed=3),
        lambda data: data.repeat(2),
        lambda data: data.batch(2, drop_remainder=True),
        lambda data: data.skip(1).take(7),
    ]
    found = []
    for order in itertools.permutations(stages):
        data = tf.data.Dataset.range(9)
        for stage in order:
            data = stage(data)
        found.append(np.array(_all(tf, data)))
    return found


def seeded_shuffles(tf):
    data = tf.data.Dataset.range(7)
    return [
        _twice(tf, shuffled)
        for shuffled in [
            data.shuffle(100, seed=1).repeat(3),
            data.shuffle(100, seed=1).repeat(1),
            data.shuffle(100, seed=1).skip(0).take(-1).repeat(2),
            data.shuffle(100, seed=1).prefetch(1).repeat(2),
            data.shuffle(3, seed=0, reshuffle_each_iteration=False).repeat(2),
            data.shuffle(1, seed=2),
            data.shuffle(7, seed=2).cache().repeat(2),
            data.shuffle(7, seed=2).repeat(2).repeat(2),
            data.filter(lambda x: x > 1).shuffle(3, seed=2).repeat(2),
            data.apply(tf.data.experimental.shuffle_and_repeat(4, 2, seed=5)),
        ]
    ]


def long_shuffles(tf):
    data = tf.data.Dataset.range(3000)
    return [_all(tf, data.shuffle(size, seed=1).repeat(2).batch(6000))[0][::97] for size in (10, 1500, 5000)]


def the_graphs_seed_reaches_shuffles_maps_and_later_ops(tf):
    tf.set_random_seed(7)
    data = tf.data.Dataset.from_tensor_slices((np.arange(6.0), np.arange(6))).shuffle(6).cache().repeat(2)
    data = data.map(lambda x, y: (x + tf.random_uniform([], dtype=tf.float64), y), 1).batch(4).prefetch(1)
    lines = tf.data.TextLineDataset("unread").skip(1).filter(lambda line: tf.not_equal(line, ""))
    lines.make_initializable_iterator()
    tf.data.Dataset.from_generator(list, tf.int32).padded_batch(2, [None])
    wanted = {"a": tf.FixedLenFeature([], tf.int64), "b": tf.FixedLenFeature([], tf.int64, 1)}
    tf.parse_single_example(tf.constant(""), wanted), tf.parse_example(tf.constant([""]), wanted)
    return _all(tf, data), tf.Session().run(tf.random_uniform([2]))


def two_uses_of_a_seeded_shuffle_keep_in_step(tf):
    data = tf.data.Dataset.range(20).shuffle(20, seed=4)
    return all(a == -b for a, b in _all(tf, tf.data.Dataset.zip((data, data.map(tf.negative))).repeat(2)))


def random_ops_in_a_map_start_again_with_the_iterator(tf):
    inside = tf.data.Dataset.range(3).map(lambda x: tf.random_uniform([], seed=1)).repeat(2)
    outside = tf.data.Dataset.from_tensor_slices(tf.random_uniform([3], seed=1)).repeat(2)
    return _twice(tf, inside), _twice(tf, outside)


def a_map_captures_feeds_and_variables(tf):
    scale, shift, size = tf.Variable(np.int64(2)), tf.placeholder(tf.int64, []), tf.placeholder(tf.int64, [])
    iterator = tf.data.Dataset.range(6).map(lambda x: x * scale + shift).batch(size).make_initializable_iterator()
    element, sess = iterator.get_next(), tf.Session()
    sess.run(scale.initializer)
    sess.run(iterator.initializer, {shift: 100, size: 2})
    first = sess.run(element)
    sess.run(iterator.initializer, {shift: 10, size: 4})
    return first, _drained(tf, sess, element)


def maps_before_a_batch(tf):
    data = tf.data.Dataset.from_tensor_slices((np.arange(20, dtype="uint8").reshape(5, 4), [0, 2, 1, 1, 0]))
    functions = [
        lambda x, y: (tf.reshape(tf.cast(x, tf.float32) / 255, [2, -1]), tf.one_hot(y, 3)),
        lambda x, y: tf.cast(x, tf.int32) * y,
        lambda x, y: y * tf.constant([1, 2]),
        lambda x, y: (tf.stack([x, x], 1), tf.stack([x, x], -2), tf.stack([y, 1])),
        lambda x, y: (tf.one_hot(x, 2, axis=0), 7),
        lambda x, y: tf.reduce_sum(tf.cast(x, tf.int32)),
        lambda x, y: tf.where(y > 0, x[:2], x[2:]),
        lambda x, y: tf.where(y > 0, y, -1),
        lambda x, y: tf.cond(y > 0, lambda: y, lambda: -1),
        lambda x, y: tf.py_func(lambda row: row[::-1], [x], tf.uint8),
    ]
    return [_all(tf, data.map(function).batch(2)) for function in functions]


def structures_and_their_printing(tf):
    data = tf.data.Dataset.from_tensor_slices({"y": Pair([1, 2], ["a", "b"]), "x": ([[1.0], [2.0]],)})
    changed = data.map(lambda row: [row["y"], [1, 2]]).batch(2, drop_remainder=True)
    element = data.make_one_shot_iterator().get_next()
    shown = [data, changed, changed.output_types, changed.output_shapes, element, tf.data.TFRecordDataset("x")]
    return [repr(thing) for thing in shown], _all(tf, data), _all(tf, changed)


def other_stages(tf):
    Dataset = tf.data.Dataset
    numbers = Dataset.range(5, 0, -1)
    return [
        _all(tf, data)
        for data in [
            Dataset.zip({"b": numbers, "a": Dataset.from_tensors("x").repeat()}).batch(3),
            numbers.concatenate(Dataset.range(2)).batch(4),
            numbers.flat_map(lambda n: Dataset.range(n).map(lambda k: k * n)).shard(2, 1),
            numbers.batch(2).unbatch().enumerate(3),
            numbers.take(0).repeat(),
            numbers.skip(-1),
            numbers.repeat(0),
            numbers.apply(tf.contrib.data.batch_and_drop_remainder(2)),
            numbers.apply(tf.contrib.data.map_and_batch(tf.square, 2)),
        ]
    ]


def padded_batches(tf):
    data = tf.data.Dataset.range(5).map(lambda n: (tf.fill([n], n), tf.fill([n, 1], "a"), n))
    plain = data.padded_batch(3, ([None], tf.TensorShape([None, 2]), []))
    filled = data.padded_batch(2, ([5], [-1, 1], []), (np.int64(-1), "?", np.int64(0)), drop_remainder=True)
    return repr(plain), repr(filled), _all(tf, plain), _all(tf, filled)


def a_generator_runs_again_each_epoch_unless_cached(tf):
    calls = []

    def rows(count, word):
        calls.append(word)
        for n in range(count):
            yield {"n": n}, [word] * n

    data = tf.data.Dataset.from_generator(rows, ({"n": tf.float32}, tf.string), ({"n": []}, [None]), (3, "é"))
    return _all(tf, data.repeat(2)), _all(tf, data.cache().repeat(2)), calls


def handles_choose_between_iterators(tf):
    train = tf.data.Dataset.range(100).make_one_shot_iterator()
    test = tf.data.Dataset.range(-3, 0).make_initializable_iterator()
    handle, sess = tf.placeholder(tf.string, []), tf.Session()
    element = tf.data.Iterator.from_string_handle(handle, tf.int64, []).get_next()
    handles = sess.run([train.string_handle(), test.string_handle()])
    sess.run(test.initializer)
    return [sess.run(element, {handle: handles[which]}) for which in (0, 0, 1, 0, 1)]


def a_loop_takes_an_element_each_turn(tf):
    iterator = tf.data.Dataset.range(20).make_one_shot_iterator()
    _, total = tf.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, x + iterator.get_next()), (0, np.int64(0)))
    sess = tf.Session()
    return [sess.run(total) for _ in range(4)], tf.Session().run(total)


def elements_go_on_after_one_fails(tf):
    data = tf.data.Dataset.from_tensor_slices(["1", "x", "3", "4"]).map(tf.string_to_number)
    sess, found = tf.Session(), []
    for variant in (data, data.batch(2), data.map(lambda x: tf.check_numerics(x, "")), data.filter(lambda x: x > 0)):
        element = variant.make_one_shot_iterator().get_next()
        found.append(_outcomes(tf, *[lambda element=element: sess.run(element)] * 5))
    return found


def mistakes(tf):
    Dataset, Iterator = tf.data.Dataset, tf.data.Iterator
    numbers, variable = Dataset.range(4), tf.Variable(np.int64(1))
    ragged = numbers.map(lambda n: tf.fill([n], n))
    return _outcomes(
        tf,
        lambda: _all(tf, Dataset.from_tensor_slices(tf.placeholder(tf.int32, [3]))),
        lambda: _all(tf, Dataset.from_tensor_slices(tf.random_uniform([3]))),
        lambda: _all(tf, numbers.map(lambda x: x * variable)),
        lambda: numbers.map(lambda x: tf.assign_add(variable, x)),
        lambda: tf.Session().run(numbers.make_initializable_iterator().get_next()),
        lambda: numbers.make_one_shot_iterator().initializer,
        lambda: Dataset.from_tensor_slices(([1, 2], [1])),
        lambda: Dataset.from_tensor_slices(1),
        lambda: Dataset.zip([numbers, numbers]),
        lambda: list(numbers),
        lambda: _all(tf, numbers.batch(0)),
        lambda: _all(tf, numbers.shuffle(0)),
        lambda: _all(tf, Dataset.range(1, 2, 0)),
        lambda: numbers.filter(lambda x: x),
        lambda: numbers.map(lambda x: None),
        lambda: numbers.flat_map(lambda x: x),
        lambda: numbers.concatenate(Dataset.from_tensors(1.0)),
        lambda: _all(tf, ragged.batch(2)),
        lambda: _all(tf, ragged.padded_batch(4, [2])),
        lambda: ragged.padded_batch(4, [None, None]),
        lambda: Iterator.from_structure(tf.int32).make_initializer(numbers),
        lambda: Iterator.from_structure(tf.int64, [2]).make_initializer(numbers),
        lambda: _all(tf, Dataset.from_generator(lambda: ["a"], tf.int32)),
        lambda: _all(tf, Dataset.from_generator(lambda: [[1]], tf.int32, [])),
        lambda: _all(tf, Dataset.from_generator(lambda: 1 / 0, tf.int32)),
        lambda: Dataset.from_generator(iter([1]), tf.int32),
        lambda: _all(tf, tf.data.TextLineDataset("no such file").skip(1)),
        lambda: _twice(tf, Dataset.list_files("no such file*")),
    )


def lines_of_text(tf):
    def read(*options):
        return lambda path: _all(tf, tf.data.TextLineDataset([path, path], *options))

    texts = [b"a\r\n\r\nb\rc\n", b"a\n\nb", b"", b"\n", b"a\n\r", b"a\0\n"]
    return [_with_file(text, read()) for text in texts], _with_file(gzip.compress(b"a\nb\n"), read("GZIP"))


def files_by_pattern_and_by_size(tf):
    def read(path):
        names = tf.data.Dataset.list_files(path + "*")
        return _outcomes(
            tf,
            lambda: _all(tf, tf.data.FixedLengthRecordDataset(names, 3, header_bytes=1, footer_bytes=2)),
            lambda: _all(tf, tf.data.FixedLengthRecordDataset(path, 4)),
            lambda: _all(tf, names.map(tf.read_file)),
        )

    return _with_file(b"012345678", read)


def csv_fields(tf):
    def decoded(line, defaults, **options):
        return lambda: tf.Session().run(tf.decode_csv(line, defaults, **options))

    return _outcomes(
        tf,
        decoded([['1,"a,""b""",2.5'], [",,"]], [[7], ["none"], [-1.0]]),
        decoded(" 1 , b , 1e3 ", [[0], [""], tf.constant([], tf.float64)]),
        decoded('"1","é"', [0, ""]),
        decoded("1,2\n", [[0], [0]]),
        decoded("1,a\r\n", [[0], [""]]),
        decoded('1,a"b', [[0], [""]]),
        decoded("nan,-inf,+1,.5", [[0.0]] * 4),
        decoded('a"\t"b', [[""], [""]], field_delim="\t", use_quote_delim=False),
        decoded("NA,2,3,4", [[9], [0]], na_value="NA", select_cols=[0, 2]),
        *[
            decoded(line, [[0], []])
            for line in ["1,", "1", "1,2,3", "", "1.5,2", "1,x", "1_0,2", '1,"2', '"1"2,3', "3000000000,1"]
        ],
        decoded("1", [[True]]),
        decoded("1", [[1, 2]]),
    )


def raw_bytes(tf):
    def decoded(*arguments):
        return lambda: tf.Session().run(tf.decode_raw(*arguments))

    return _outcomes(
        tf,
        decoded([b"\1\0\0\0", b"\0\1\0\0"], tf.int16),
        decoded(b"\1\0", tf.int16, False),
        decoded(np.float32([1.5, 2]).tobytes(), tf.float32),
        decoded(b"", tf.uint8),
        decoded(b"abc", tf.int16),
        decoded([b"a", b"bc"], tf.uint8),
    )


def features_of_examples(tf):
    record = _example(tf, n=[1, 2, 3, 4], x=[0.1], s=[b"a\0"]).SerializeToString()
    Feature = tf.FixedLenFeature

    def parsed(serialized=record, parse=tf.parse_single_example, **features):
        return lambda: tf.Session().run(parse(serialized, features))

    return _outcomes(
        tf,
        parsed(n=Feature([2, 2], tf.int64), x=Feature([], tf.float32), s=Feature([1], tf.string)),
        parsed([record, b""], tf.parse_example, x=Feature((), tf.float32, 5.0), t=Feature([], tf.string, "")),
        parsed(absent=Feature([2], tf.int64, [1, 2])),
        parsed(absent=Feature([], tf.int64)),
        parsed(n=Feature([3], tf.int64)),
        parsed(n=Feature([4], tf.float32)),
        parsed(n=Feature([4], tf.int32)),
        parsed(b"not an example", n=Feature([], tf.int64, 0)),
        parsed(n=Feature([None], tf.int64)),
        parsed(),
    )


def examples_print(tf):
    example = _example(tf, z=[0.1, 1.0, 1e-9, 3e20], a=["é".encode()], n=[3, -4])
    return str(example), repr(example.features.feature["z"].float_list), str(example.features.feature["a"].bytes_list)


def record_files(tf):
    def written(options, name):
        def use(path):
            with tf.io.TFRecordWriter(path, options) as writer:
                for record in (b"one", b"", b"three"):
                    writer.write(record)
            with open(path, "rb") as file:
                contents = None if name else file.read()
            records = list(tf.python_io.tf_record_iterator(path, options))
            return contents, records, _all(tf, tf.data.TFRecordDataset(path, name).batch(2))

        return _with_file(b"", use)

    def read(contents):
        return lambda: _with_file(contents, lambda path: _all(tf, tf.data.TFRecordDataset(path)))

    plain = written(None, None)
    zipped = written(tf.io.TFRecordOptions(tf.io.TFRecordCompressionType.GZIP), "GZIP"), written("ZLIB", "ZLIB")
    whole = plain[0]
    return plain, zipped, _outcomes(tf, read(whole[:-1]), read(whole.replace(b"one", b"two")))
