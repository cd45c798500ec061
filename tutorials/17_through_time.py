# %% [markdown]
# # Backprop through time
#
# A recurrent network applies one step again and again: new state = f(input, old state). Written out, it is a deep
# network whose layers all share their weights, and backprop through time is ordinary backprop on that.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("through_time")

# %% [markdown]
# ## Unrolled
#
# The network reads three pairs of numbers, and must then recall the very first number. Only its state, four
# numbers, can carry that along.

# %%
sequences = np.random.RandomState(1).uniform(-1, 1, (16, 3, 2))  # batch, time, features

tf.reset_default_graph()

x1, x2, x3 = (tf.placeholder(tf.float32, [None, 2], name=f"x{t}") for t in (1, 2, 3))
h0 = tf.placeholder(tf.float32, [None, 4], name="h0")
y = tf.placeholder(tf.float32, [None, 1], name="y")
U = tf.Variable(tf.random_normal([2, 4], stddev=0.5, seed=1), name="U")
W = tf.Variable(tf.random_normal([4, 4], stddev=0.5, seed=2), name="W")
V = tf.Variable(tf.random_normal([4, 1], stddev=0.5, seed=3), name="V")

z1 = tf.add(tf.matmul(x1, U), tf.matmul(h0, W), name="z1")
h1 = tf.tanh(z1, name="h1")
z2 = tf.add(tf.matmul(x2, U), tf.matmul(h1, W), name="z2")
h2 = tf.tanh(z2, name="h2")
z3 = tf.add(tf.matmul(x3, U), tf.matmul(h2, W), name="z3")
h3 = tf.tanh(z3, name="h3")
error = tf.subtract(tf.matmul(h3, V), y, name="error")
loss = tf.reduce_mean(tf.square(error), name="loss")
train = tf.train.GradientDescentOptimizer(0.2).minimize(loss)

init = tf.global_variables_initializer()
feed = {x1: sequences[:, 0], x2: sequences[:, 1], x3: sequences[:, 2], h0: np.zeros((16, 4)), y: sequences[:, 0, :1]}

with tf.Session() as sess:
    sess.run(init)
    history = [sess.run([loss, train], feed)[0] for _ in range(300)]
print(f"In 300 steps the loss falls from {history[0]:.4f} to {history[-1]:.4f}")

# %% [markdown]
# ## A shared weight gets a sum
#
# U is used three times, so its gradient is a sum of three parts, xₜᵀ·dL/dzₜ. To get from one time to the time
# before, the gradient goes back through W and a tanh: the *same* W each time.

# %%
d_h = tf.matmul(2 * error / len(sequences), V, transpose_b=True)
parts = []
for x_t, h_t in [(x3, h3), (x2, h2), (x1, h1)]:
    d_z = d_h * (1 - h_t**2)
    parts.append(tf.matmul(x_t, d_z, transpose_a=True))
    d_h = tf.matmul(d_z, W, transpose_b=True)

with tf.Session() as sess:
    sess.run(init)
    part_values, whole = sess.run([parts, tf.gradients(loss, U)[0]], feed)

print()
for t, part in zip((3, 2, 1), part_values):
    print(f"The part of dL/dU[0, 0] from time {t}: {part[0, 0]:7.4f}")
print(f"tf.gradients gives their sum:        {whole[0, 0]:7.4f}")
np.testing.assert_allclose(sum(part_values), whole, atol=1e-6)

# %% [markdown]
# ## The same with a loop in the graph
#
# Unrolling adds ops for every time, and fixes the length. `dynamic_rnn` builds the step once, inside a loop that
# turns as often as the input is long. The loop keeps each turn's values for the way back, so it saves ops and not
# memory. It takes the step as a *cell*, which gives an output and a new state.


# %%
class Cell(tf.nn.rnn_cell.RNNCell):
    state_size = output_size = 4

    def call(self, x_t, h):
        h = tf.tanh(tf.matmul(x_t, U) + tf.matmul(h, W))
        return h, h


x = tf.placeholder(tf.float32, [None, None, 2], name="x")
states, last = tf.nn.dynamic_rnn(Cell(), x, dtype=tf.float32)
loop_loss = tf.reduce_mean(tf.square(tf.matmul(last, V) - y))

with tf.Session() as sess:
    sess.run(init)
    looped = sess.run(tf.gradients(loop_loss, U)[0], {x: sequences, y: feed[y]})
    np.testing.assert_allclose(looped, whole, atol=1e-6)
    print(f"Through dynamic_rnn it is the same:  {looped[0, 0]:7.4f}")
    print("The same ops on 50 times give states of shape", sess.run(states, {x: np.ones((16, 50, 2))}).shape)

# %% [markdown]
# ## A cliff, and clipping
#
# Thirty turns multiply by the same weight thirty times. See what that does to the smallest RNN, h ← w·h + x, which
# is a savings account. We pay in 1/30 thirty times, and seek the w that leaves 2 at the end. It is about 1.044.
#
# The loss is nearly flat to the left of that, and a cliff to the right. One step from the cliff throws w far away.
# *Clipping* shortens any gradient that is longer than a limit, and keeps its direction.


# %%
def savings_loss(w):
    balance = 0.0
    for _ in range(30):
        balance = w * balance + 1 / 30
    return (balance - 2) ** 2


def descend(limit=None):
    """w at the start and after each of 40 steps."""
    with tf.Graph().as_default(), tf.Session() as sess:
        w = tf.Variable(1.11, name="w")
        gradients = tf.gradients(savings_loss(w), [w])
        if limit is not None:
            gradients, _ = tf.clip_by_global_norm(gradients, limit)
        update = tf.train.GradientDescentOptimizer(0.0004).apply_gradients(zip(gradients, [w]))
        sess.run(w.initializer)
        path = [sess.run(w)]
        for _ in range(40):
            sess.run(update)
            path.append(sess.run(w))
    return np.array(path)


plain, clipped = descend(), descend(limit=25.0)
print()
for name, path in [("Plain", plain), ("Clipped", clipped)]:
    print(f"{name:8} w goes {path[0]:.3f}, {path[1]:.3f} ... {path[-1]:.3f}   loss {savings_loss(path[-1]):.3f}")

# %%
figure, axes = lesson.subplots()
ws = np.linspace(0.5, 1.113, 300)
axes.plot(ws, savings_loss(ws), color="grey")
axes.plot(plain, savings_loss(plain), "o--", color="C1", markersize=10)
axes.plot(clipped, savings_loss(clipped), "o", color="C0", markersize=10)
axes.text(0.55, 14, "plain: one step\nthrows w far away", color="C1", fontsize=18)
axes.text(1.06, 5, "clipped:\nwalks down", color="C0", fontsize=18, ha="right")
axes.set(xlabel="recurrent weight w", ylabel="loss")
axes.set_title("Thirty turns make a cliff, and clipping gets down it", fontsize=22)
lesson.show(figure)

# %% [markdown]
# **What to notice.** Time is depth, so gradients vanish and explode as in lesson 16. Clipping cures only the
# exploding. It does nothing for a gradient that is too small, and that is the trouble that LSTMs were made for.
#
# ## Exercises
#
# **1.** Do backprop through time for the savings account, in plain Python. Go forward and keep each balance. Then go
# back, and add up w's part from each turn.


# %%
def balance_slope(w, deposits):
    """d(the last balance)/dw, where the balance starts at 0 and each turn makes it w * balance + deposit."""
    raise NotImplementedError


@exercise(1)
def check_balance_slope(sess):
    w = tf.constant(1.5)
    for deposits, hint in [
        ([2.0, 3.0], "a turn's part uses the balance from before that turn."),
        ([2.0, 3.0, -1.0, 5.0], "the parts add up, and the gradient passes through w between one turn and the next."),
    ]:
        last = tf.foldl(lambda balance, deposit: w * balance + deposit, tf.constant(deposits), 0.0)
        expect(balance_slope(1.5, deposits), sess.run(tf.gradients(last, w)[0]), hint)


# %% [markdown]
# **2.** Write `clip_by_global_norm` in NumPy. It treats all the gradients together as one long vector.


# %%
def clip(gradients, limit):
    """A list of arrays like `gradients`, in the same direction, whose length together is at most `limit`."""
    raise NotImplementedError


@exercise(2)
def check_clip(sess):
    gradients = [np.array([3.0, -4.0]), np.array([[12.0]])]
    for limit, hint in [(2.0, "one factor scales them all."), (20.0, "a gradient within the limit stays as it is.")]:
        wanted = sess.run(tf.clip_by_global_norm([tf.constant(gradient) for gradient in gradients], limit)[0])
        for mine, theirs in zip(clip(gradients, limit), wanted, strict=True):
            expect(mine, theirs, hint)


# %% [markdown]
# **3.** Long sequences are trained in pieces, with no gradient from one piece to the one before. Imitate that with
# `tf.stop_gradient(h1)` in `z2`. From the printed parts, predict what `tf.gradients` will give for dL/dU[0, 0]. (The
# lesson's own comparison will then fail, as it should.)
