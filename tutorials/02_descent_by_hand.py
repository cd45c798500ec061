# %% [markdown]
# # Gradient descent, written by hand
#
# The weight is now a variable, which keeps its value from one `run` to the next. For the cost
# `mean((W·x − y)²)`, calculus gives the slope `2 · mean((W·x − y) · x)`. Each step moves W a little against it.

# %%
import minigraph as tf
from minigraph.lessons import Lesson

lesson = Lesson("descent_by_hand")

# %% [markdown]
# `W.assign(...)` does not assign. It builds an op that assigns each time that it is run.
# The placeholders have no shape, so they accept any.

# %%
tf.reset_default_graph()
tf.set_random_seed(1)

x_data = [1, 2, 3]
y_data = [1, 2, 3]

W = tf.Variable(tf.random_normal([1]), name="weight")
X = tf.placeholder(tf.float32)
Y = tf.placeholder(tf.float32)

hypothesis = X * W
cost = tf.reduce_mean(tf.square(hypothesis - Y))

learning_rate = 0.01
gradient = 2 * tf.reduce_mean((W * X - Y) * X)
update = W.assign(W - learning_rate * gradient)

# %%
sess = tf.Session()
sess.run(tf.global_variables_initializer())

W_history, cost_history = [], []
for step in range(51):
    cost_value, W_value = sess.run([cost, W], feed_dict={X: x_data, Y: y_data})
    sess.run(update, feed_dict={X: x_data, Y: y_data})
    W_history.append(W_value[0])
    cost_history.append(cost_value)
    if step % 5 == 0:
        print(f"step {step:2d}   cost {cost_value:9.6f}   W {W_value[0]:9.6f}")

sess.close()

# %%
figure, (left, right) = lesson.subplots(2)
left.plot(W_history, ".-", markersize=9, linewidth=1, label="W")
left.axhline(1, color="grey", linestyle="--", linewidth=1.5, label="best weight")
left.set(title="The weight closes in on 1", xlabel="step", ylabel="weight W")
left.legend()
right.plot(cost_history, ".-", markersize=9, linewidth=1, color="C1")
right.set(title="The cost falls towards 0", xlabel="step", ylabel="cost")
lesson.show(figure)

# %% [markdown]
# **What to notice.** Every step removes the same share of the distance that is left, about 9%, so progress
# slows as W arrives. With a rate above 3/14 each step would overshoot by more than it gained. Try 0.22.
