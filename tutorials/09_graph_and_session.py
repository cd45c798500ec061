# %% [markdown]
# # A graph is not a computation
#
# A TensorFlow 1 program has two halves. The first builds a graph, which describes a computation and holds no
# results. The second asks a session to run parts of it. Most surprises come from mixing the two up.

# %%
import minigraph as tf
from minigraph import debug
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("graph_and_session")

# %% [markdown]
# ## Building
#
# Each line adds an *op* to the default graph and gives back a *tensor*: a handle on that op's future result.
# The tensor `area:0` is output 0 of the op `area`. It has a shape and a type, but no value.

# %%
tf.reset_default_graph()

width = tf.placeholder(tf.float32, [], name="width")
height = tf.constant(3.0, name="height")
area = tf.multiply(width, height, name="area")
price = tf.placeholder(tf.float32, [], name="price")
cost = tf.multiply(area, price, name="cost")
perimeter = 2 * (width + height)

print("area is", area)

# %% [markdown]
# The graph is only a list of ops, each after its inputs. It knows nothing of Python's names: there is no
# `perimeter` in it. That line made three ops, one of them for the number 2, and they were named for us.

# %%
graph = tf.get_default_graph()
print("\nThe graph:")
for op in graph.get_operations():
    print(f"  {op.name:9} = {op.type}({', '.join(tensor.name for tensor in op.inputs)})")

# %% [markdown]
# ## Running
#
# `sess.run` takes the tensors to *fetch* and the values to *feed*, and gives NumPy values. A name serves as well
# as a tensor. No result is kept from one run to the next.

# %%
sess = tf.Session()
print("\nWidth 4: area and perimeter are", *sess.run([area, perimeter], {width: 4}))
print("Width 5: area:0 is", sess.run("area:0", {"width:0": 5}))

# %% [markdown]
# Nobody fed `price`, and nothing failed: a run is *pruned* to the ops that its fetches depend on. `cost` does
# need a price. And any tensor can be fed, not only a placeholder. Feeding `area` cuts off all that is behind it,
# so that run needs no width.

# %%
try:
    sess.run(cost, {width: 4})
except tf.errors.InvalidArgumentError as error:
    print("\nCost with no price:", error.message.splitlines()[0])

print("Cost with area fed as 10 and price as 2:", sess.run(cost, {area: 10, price: 2}))

# %% [markdown]
# Here is that last run. The ops that it skipped are grey. (The picture borrows the name `perimeter` from our code.)

# %%
path = lesson.drawing_path("graph_and_session.png")
print(f"Saved {path}")
debug.draw(graph, path, fetches=cost, feed_dict={area: 10, price: 2})

# %% [markdown]
# ## Once in each run
#
# Within a run each op is computed once, however many others use it. The next run starts afresh. A random op
# shows both: `noise - noise` is always 0, but two runs give two numbers.

# %%
noise = tf.random_normal([], seed=1)
difference = noise - noise

print(f"\nnoise - noise in one run:  {sess.run(difference):.4f}")
print(f"noise - noise in two runs: {sess.run(noise) - sess.run(noise):.4f}")

# %% [markdown]
# **What to notice.** Only `sess.run` gave numbers. Because the graph is plain data, it can be listed, pruned and
# drawn before anything is computed, and later we will differentiate it too.
#
# ## Exercises
#
# **1.** No rectangle has an area of 10 and a perimeter of 8. Make the graph above say so all the same: with a
# `price` of 2, one run should give a `cost` of 20 and a `perimeter` of 8. Feed neither of those two.


# %%
def impossible_feed():
    """A feed_dict for sess.run([cost, perimeter], ...)."""
    raise NotImplementedError


@exercise(1)
def check_impossible_feed(_):
    feed = {graph.as_graph_element(key): value for key, value in impossible_feed().items()}
    assert cost not in feed and perimeter not in feed, "feed neither cost nor perimeter."
    values = sess.run([price, cost, perimeter], feed)
    expect(values, [2, 20, 8], "price, cost and perimeter are {:g}, {:g} and {:g}.".format(*values))


# %% [markdown]
# **2.** `tf.random_uniform([], 1, 7, tf.int32)` is a die. Build the total of two dice, and whether they are a double.


# %%
def two_dice():
    """Two tensors that describe the same throw: the total, and whether both dice show the same."""
    raise NotImplementedError


@exercise(2)
def check_two_dice(sess):
    tf.set_random_seed(1)
    total, is_double = two_dice()
    throws = [sess.run([total, is_double]) for _ in range(500)]
    totals = sorted({int(total) for total, _ in throws})
    assert totals == list(range(2, 13)), f"500 throws gave only {totals}. How many random ops are there?"
    doubles = sorted({int(total) for total, is_double in throws if is_double})
    assert doubles == [2, 4, 6, 8, 10, 12], f"the doubles had the totals {doubles}. Do both describe the same dice?"


# %% [markdown]
# **3.** Build `tf.multiply(width, width, name="area")` as well. What is its name, and what does `"area:0"` fetch now?
