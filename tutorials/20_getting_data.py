# %% [markdown]
# # How a graph gets its data: feeds, queues and `tf.data`
#
# TensorFlow 1 has three ways to bring a batch into a run, and old code uses all of them. We train one model each
# way, on the same batches, and should get the same weight three times.

# %%
import contextlib

import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise

lesson = Lesson("getting_data")

x_data = np.linspace(0, 1, 12, dtype=np.float32)
y_data = 3 * x_data
BATCH, EPOCHS = 4, 5


def model(x, y):
    """It does not care where x and y come from."""
    W = tf.Variable(0.0, name="W")
    return W, tf.train.GradientDescentOptimizer(0.3).minimize(tf.reduce_mean(tf.square(W * x - y)))


def train_until_the_end(sess, train):
    """The number of steps that the data lasted."""
    steps = 0
    try:
        while True:
            sess.run(train)
            steps += 1
    except tf.errors.OutOfRangeError:
        return steps


# %% [markdown]
# ## Feeds
#
# Python cuts each batch and hands it over. This is the easiest to debug, but the graph waits while Python works.

# %%
with tf.Graph().as_default(), tf.Session() as sess:
    x, y = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None])
    W, train = model(x, y)
    sess.run(W.initializer)
    starts = list(range(0, len(x_data), BATCH)) * EPOCHS
    for start in starts:
        sess.run(train, {x: x_data[start : start + BATCH], y: y_data[start : start + BATCH]})
    print(f"Feeds:   {len(starts)} steps, W {sess.run(W):.6f}")

# %% [markdown]
# ## Queues
#
# Here the batch is the output of an op, which takes it from a queue that other threads fill. Nothing is fed, and the
# end of the data comes as an `OutOfRangeError`. The count of epochs is a *local* variable, with its own initializer.
#
# You must start those threads. If you forget, TensorFlow waits for ever and says nothing, so we give the run a time
# limit. (With no limit, minigraph raises an error that names the cause.)

# %%
with tf.Graph().as_default(), tf.Session() as sess:
    example = tf.train.slice_input_producer([x_data, y_data], num_epochs=EPOCHS, shuffle=False)
    W, train = model(*tf.train.batch(example, BATCH))
    sess.run([W.initializer, tf.local_variables_initializer()])
    try:
        sess.run(train, options=tf.RunOptions(timeout_in_ms=100))
    except tf.errors.DeadlineExceededError:
        print("With no threads started, no batch ever comes")

    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coordinator)
    print(f"Queues:  {train_until_the_end(sess, train)} steps, W {sess.run(W):.6f}")
    coordinator.request_stop()
    coordinator.join(threads)

# %% [markdown]
# ## `tf.data`
#
# This replaced queues. A dataset describes a sequence, an iterator keeps the place in it, and you start no threads.

# %%
with tf.Graph().as_default(), tf.Session() as sess:
    dataset = tf.data.Dataset.from_tensor_slices((x_data, y_data)).repeat(EPOCHS).batch(BATCH)
    W, train = model(*dataset.make_one_shot_iterator().get_next())
    sess.run(W.initializer)
    print(f"tf.data: {train_until_the_end(sess, train)} steps, W {sess.run(W):.6f}")

# %% [markdown]
# ## Trap 1: every run takes a batch
#
# With a queue or an iterator, each run that needs the batch takes a new one. Fetch the inputs in one run and the
# labels in another, and they do not belong together. A separate run to print the loss uses up a batch too.

# %%
with tf.Graph().as_default(), tf.Session() as sess:
    n, tenfold = tf.data.Dataset.range(9).map(lambda n: (n, 10 * n)).batch(3).make_one_shot_iterator().get_next()
    print("\nIn one run: ", *sess.run([n, tenfold]))
    print("In two runs:", sess.run(n), sess.run(tenfold))

# %% [markdown]
# ## Trap 2: a shuffle sees only its buffer
#
# `shuffle(k)` holds k examples, gives out one of them at random, and takes in the next. So no example can come out k
# or more places early. Say that a file has 100 cats, then 100 dogs, then 100 birds.


# %%
def shuffled(buffer_size):
    with tf.Graph().as_default(), tf.Session() as sess:
        dataset = tf.data.Dataset.range(300).shuffle(buffer_size, seed=1).batch(300)
        return sess.run(dataset.make_one_shot_iterator().get_next())


orders = {size: shuffled(size) for size in (10, 100, 300)}
print()
for size, order in orders.items():
    print(f"shuffle({size}): cats, dogs and birds among the first 60:", np.bincount(order[:60] // 100, minlength=3))

# %%
figure, axes = lesson.subplots(gridspec_kw={"left": 0.2, "right": 0.97, "bottom": 0.13, "top": 0.82})
for k, animal in enumerate(["cats", "dogs", "birds"]):
    places = [np.flatnonzero(order // 100 == k) for order in orders.values()]
    axes.eventplot(places, colors=f"C{k}", linelengths=0.8, linewidths=2)
    axes.text(50 + 100 * k, -0.5, animal, color=f"C{k}", fontsize=20, ha="center")
axes.set(xlabel="order of coming out", xlim=(-1, 300), ylim=(2.5, -0.5))
axes.set_yticks(range(3), [f"shuffle({size})" for size in orders], fontsize=18)
figure.suptitle("A small buffer leaves a sorted file sorted", fontsize=22)
lesson.show(figure)

# %% [markdown]
# **What to notice.** The model was the same all three times. A feed leaves the place in the data to your loop. A queue
# or an iterator keeps it in the session, as a variable keeps its value, and running it moves it on.
#
# ## Exercises
#
# **1.** The order of `shuffle`, `batch` and `repeat` matters. Build a dataset in which each epoch has every example
# once, in a new random order, and no batch has examples from two epochs.


# %%
def batches(examples, size, epochs):
    """A dataset of batches of the array `examples`. The last batch of an epoch may be short."""
    raise NotImplementedError


@exercise(1)
def check_batches(sess):
    batch = batches(np.arange(100), 40, 2).make_one_shot_iterator().get_next()
    seen = []
    with contextlib.suppress(tf.errors.OutOfRangeError):
        while len(seen) < 10:
            seen.append(sess.run(batch))
    sizes = [np.size(each) for each in seen]
    assert sizes == [40, 40, 20] * 2, f"two epochs of 100 came in batches of {sizes}."
    first, second = np.concatenate(seen).reshape(2, 100)
    assert sorted(first) == sorted(second) == list(range(100)), "each epoch must have every example once."
    assert np.ptp(seen[0]) >= 40, "the first batch is a run of neighbours. Shuffle the examples, not the batches."
    assert np.any(first - np.arange(100) > 50), "late examples never come early. Is the buffer large enough?"
    assert np.any(first != second), "both epochs have the same order."


# %% [markdown]
# **2.** To watch the training, someone adds a separate `sess.run` of the loss after each `sess.run(train)`. How many
# steps does each of our three ways now make? What should they have written?
