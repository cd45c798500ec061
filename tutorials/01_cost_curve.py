# %% [markdown]
# # The cost curve of a line through the origin
#
# The model is `y = W * x`, and the data lies on `y = x`. Nothing is trained yet. The weight is a
# placeholder, so we can feed it one value after another and ask the graph what each one costs.

# %%
import minigraph as tf
from minigraph.lessons import Lesson

lesson = Lesson("cost_curve")

# %% [markdown]
# These lines compute nothing. A Python list times a tensor is one more tensor: a promise of a value.

# %%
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
