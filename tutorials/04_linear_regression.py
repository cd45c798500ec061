# %% [markdown]
# # Linear regression, with constants and then with placeholders
#
# The model gains a bias: `y = W * x + b`. We fit it twice. The first graph has the data built in.
# The second takes its data through placeholders, and so it can also predict for inputs that it never saw.

# %%
import minigraph as tf
from minigraph.lessons import Lesson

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

hypothesis = x_train * W + b
cost = tf.reduce_mean(tf.square(hypothesis - y_train))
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
# A prediction does not need `Y`, so we do not feed it.

# %%
print("Prediction for [5]:", sess.run(hypothesis, feed_dict={X: [5]}))
print("Prediction for [1.8, 3.2]:", sess.run(hypothesis, feed_dict={X: [1.8, 3.2]}))
sess.close()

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
