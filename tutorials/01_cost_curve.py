# %% [markdown]
# # The cost curve of a line through the origin
#
# The model is `y = W * x`, and the data lies on `y = x`. Nothing is trained yet. The weight is a
# placeholder, so we can feed it one value after another and ask the graph what each one costs.

# %%
import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("cost_curve")

# %% [markdown]
# These lines compute nothing. A Python list times a tensor is one more tensor: a promise of a value.

# %%
tf.reset_default_graph()

X = [1, 2, 3]
Y = [1, 2, 3]

W = tf.placeholder(tf.float32, name="W")
hypothesis = X * W
cost = tf.reduce_mean(tf.square(hypothesis - Y))
print(cost)

# %% [markdown]
# A session keeps the promise. One `run` can fetch several tensors, and even the one that was fed.

# %%
W_history, cost_history = [], []

with tf.Session() as sess:
    for tenths in range(-30, 50):
        cost_value, W_value = sess.run([cost, W], feed_dict={W: tenths * 0.1})
        W_history.append(W_value)
        cost_history.append(cost_value)
        if tenths % 10 == 0:
            print(f"W {W_value:4.1f}   cost {cost_value:7.4f}")

lowest = cost_history.index(min(cost_history))
print(f"Lowest cost: {cost_history[lowest]:.4f} at W = {W_history[lowest]:.1f}")

# %%
figure, axes = lesson.subplots()
axes.plot(W_history, cost_history, label="mean((W·x − y)²)")
axes.plot(W_history[lowest], cost_history[lowest], "o", markersize=11, label=f"lowest at W = {W_history[lowest]:.1f}")
axes.set(title="The cost is a parabola in the weight", xlabel="weight W", ylabel="cost")
axes.legend(loc="upper center")
lesson.show(figure)

# %% [markdown]
# **What to notice.** There is one valley, and the slope grows with the distance from its floor. A step
# against the slope therefore always heads towards W = 1, and shortens as it arrives. That is the next lesson.
#
# ## Exercises
#
# Replace each `raise NotImplementedError` with your code, and run it again. The check below it says how you did.
#
# **1.** Build another cost: the mean size of the errors, whatever their sign. What shape will its curve have?


# %%
def absolute_cost(W, X, Y):
    """A tensor for the mean absolute error of the model W * x, on the lists X and Y."""
    raise NotImplementedError


@exercise(1)
def check_absolute_cost(sess):
    W = tf.placeholder(tf.float32, [])
    cost = absolute_cost(W, [1.0, 2.0, 3.0], [1.0, 5.0, 0.0])
    assert isinstance(cost, tf.Tensor), "it should build a tensor, and leave the running to the session."
    expect(sess.run(cost, {W: 0}), 2, "at W = 0 it is wrong. Is it one number, the mean of sizes?")
    expect(sess.run(cost, {W: 1}), 2, "at W = 1 it is wrong. Do errors of opposite signs cancel?")
    expect(sess.run(cost, {W: 4}), 6, "at W = 4 it is wrong. Does it use W?")


# %% [markdown]
# **2.** Measure the slope of a cost curve with no calculus: run the graph at two weights that are close together.


# %%
def slope_at(sess, cost, W, value):
    """About how fast the tensor `cost` rises with the placeholder `W`, where W is `value`."""
    raise NotImplementedError


@exercise(2)
def check_slope_at(sess):
    W = tf.placeholder(tf.float64, [])
    for cost, value in [(tf.reduce_mean(tf.square(X * W - Y)), -2.0), (tf.sin(W), 0.3)]:
        exact = sess.run(tf.gradients(cost, W)[0], {W: value})
        expect(slope_at(sess, cost, W, value), exact, "a slope is the rise over the run, and the run is short.", 0.02)


# %% [markdown]
# **3.** Change `Y` to `[2, 4, 7]`. Before you run it: about where is the lowest point, and is the cost 0 there?
