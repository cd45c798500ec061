# %% [markdown]
# # Linear regression, with constants and then with placeholders
#
# The model gains a bias: `y = W * x + b`. We fit it twice. The first graph has the data built in.
# The second takes its data through placeholders, and so it can also predict for inputs that it never saw.

# %%
import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("linear_regression")

x_train = [1, 2, 3]
y_train = [1, 2, 3]

# %% [markdown]
# ## The data as constants

# %%
tf.reset_default_graph()
tf.set_random_seed(1)

W = tf.Variable(tf.random_normal([1]), name="weight")
b = tf.Variable(tf.random_normal([1]), name="bias")

fitted = x_train * W + b
cost = tf.reduce_mean(tf.square(fitted - y_train))
train = tf.train.GradientDescentOptimizer(learning_rate=0.01).minimize(cost)

print("With the data as constants")
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(1001):
        sess.run(train)
        if step % 200 == 0:
            print(f"step {step:4d}   cost {sess.run(cost):9.6f}   W {sess.run(W)[0]:9.6f}   b {sess.run(b)[0]:9.6f}")

# %% [markdown]
# ## The data through placeholders
#
# The shape `[None]` means a vector of any length. One `run` now trains and reports.

# %%
tf.reset_default_graph()
tf.set_random_seed(1)

W = tf.Variable(tf.random_normal([1]), name="weight")
b = tf.Variable(tf.random_normal([1]), name="bias")
X = tf.placeholder(tf.float32, shape=[None])
Y = tf.placeholder(tf.float32, shape=[None])

hypothesis = X * W + b
cost = tf.reduce_mean(tf.square(hypothesis - Y))
train = tf.train.GradientDescentOptimizer(learning_rate=0.01).minimize(cost)

sess = tf.Session()
sess.run(tf.global_variables_initializer())

print("With placeholders")
cost_history, W_history, b_history = [], [], []
for step in range(1001):
    cost_value, W_value, b_value, _ = sess.run([cost, W, b, train], feed_dict={X: x_train, Y: y_train})
    cost_history.append(cost_value)
    W_history.append(W_value[0])
    b_history.append(b_value[0])
    if step % 200 == 0:
        print(f"step {step:4d}   cost {cost_value:9.6f}   W {W_value[0]:9.6f}   b {b_value[0]:9.6f}")

# %% [markdown]
# A prediction does not need `Y`, so we do not feed it. The trained weights live in the session, which we leave
# open so that you can ask for more.

# %%
print("Prediction for [5]:", sess.run(hypothesis, feed_dict={X: [5]}))
print("Prediction for [1.8, 3.2]:", sess.run(hypothesis, feed_dict={X: [1.8, 3.2]}))

# %%
figure, (left, right) = lesson.subplots(2)
left.semilogy(cost_history, color="C2")
left.set(title="The cost falls fast, then slowly", xlabel="step", ylabel="cost")
left.yaxis.set_major_formatter("{x:g}")
left.minorticks_off()
right.plot(W_history, label="weight W")
right.plot(b_history, label="bias b")
right.set(title="W heads for 1, and b for 0", xlabel="step", ylabel="value")
right.legend()
lesson.show(figure)

# %% [markdown]
# **What to notice.** Both logs have the same W and b, but not the same cost. A cost that is fetched together
# with `train` is the one that the update was computed from, so it is one step behind the variables beside it.
#
# ## Exercises
#
# **1.** Give the model two inputs, each with its own weight, and a bias. It must take any number of rows.


# %%
def plane(X):
    """Make the variables, and give a tensor with one prediction for each row of X, whose shape is [None, 2]."""
    raise NotImplementedError


@exercise(1)
def check_plane(sess):
    X = tf.placeholder(tf.float32, [None, 2])
    prediction, corners = tf.reshape(plane(X), [-1]), {X: [[0, 0], [1, 0], [0, 1], [1, 1]]}
    sess.run(tf.global_variables_initializer())
    assert len(sess.run(prediction, corners)) == 4, "four rows should give four predictions."
    train = tf.train.GradientDescentOptimizer(0.2).minimize(tf.reduce_mean(tf.square(prediction - [1, 3, -2, 0])))
    for _ in range(300):
        sess.run(train, corners)
    hint = "it cannot learn y = 2 x1 - 3 x2 + 1. Are there two weights and a bias, all variables?"
    expect(sess.run(prediction, {X: [[5, 2]]}), [5], hint, 0.01)


# %% [markdown]
# **2.** Train until the cost is below a target, and not one step more. Mind what you noticed above.


# %%
def train_until(sess, train, cost, target):
    """Run `train` until the variables' cost is below `target`, and give the number of steps taken."""
    raise NotImplementedError


@exercise(2)
def check_train_until(sess):
    W = tf.Variable(8.0)
    cost = tf.square(W)
    train = tf.train.GradientDescentOptimizer(0.25).minimize(cost)  # each step halves W
    for target, needed in [(2.0, 3), (100.0, 0)]:
        sess.run(W.initializer)
        steps = train_until(sess, train, cost, target)
        expect(sess.run(W), 8 / 2**needed, f"for a target of {target} it stops at a cost of {sess.run(cost)}.")
        expect(steps, needed, "it stops at the right moment, but miscounts the steps.")
