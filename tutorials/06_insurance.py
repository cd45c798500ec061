# %% [markdown]
# # Insurance payments against claims, or any two columns of your own
#
# The classic table has 63 regions of Sweden, each with its number of car insurance claims and its total
# payment. That table cannot ship with minigraph, so by default this lesson generates one of the same scale.
# To fit your own file, pass `--csv FILE`. In a notebook, set `csv_file` below.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect, read_columns

lesson = Lesson(
    "insurance",
    csv={"metavar": "FILE", "help": "fit two columns of this file"},
    columns={"nargs": 2, "metavar": ("X", "Y"), "help": "which two, by header or by position from 1"},
    decimal={"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark, if 1,234 could be read both ways"},
)

# %%
csv_file = lesson.options.csv

if csv_file is None:
    np.random.seed(1)
    x_data = np.round(np.random.exponential(25, size=63))
    y_data = np.abs(3.4 * x_data + 20 + np.random.normal(0, 35, size=63)).round(1)
    x_name, y_name, source = "number of claims", "total payment (thousands of kronor)", "generated data"
    print("This data is generated, not real. Use --csv FILE to fit a file of your own.")
else:
    x_data, y_data, x_name, y_name = read_columns(csv_file, lesson.options.columns, lesson.options.decimal)
    source = "your data"

n = len(x_data)
print(f"{n} rows: x is {x_name}, y is {y_name}")

# %% [markdown]
# `"float"` means float32. The float64 arrays that we feed are converted on the way in.
# The learning rate is a placeholder too, because we will train this one graph twice.

# %%
tf.reset_default_graph()

X = tf.placeholder("float")
Y = tf.placeholder("float")
learning_rate = tf.placeholder("float")
W = tf.Variable(0.0, name="weight")
b = tf.Variable(0.0, name="bias")

prediction = tf.add(tf.multiply(X, W), b)
cost = tf.reduce_sum(tf.pow(prediction - Y, 2)) / (2 * n)
optimizer = tf.train.GradientDescentOptimizer(learning_rate).minimize(cost)


def train(train_X, train_Y, rate, steps):
    feed = {X: train_X, Y: train_Y, learning_rate: rate}
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())

        for step in range(1, steps + 1):
            sess.run(optimizer, feed_dict=feed)
            if step % 50 == 0:
                cost_value, W_value, b_value = sess.run([cost, W, b], feed_dict=feed)
                print(f"step {step:4d}   cost {cost_value:<12.7g}   W {W_value:<12.6g}   b {b_value:.6g}")
                if not np.isfinite(W_value):
                    break  # there is no way back from inf or nan

        return float(sess.run(W)), float(sess.run(b))


# %% [markdown]
# First the classic recipe: 5,000 steps at rate 0.001, on the numbers as they are.

# %%
classic_rate = 0.001
print(f"On the raw numbers, at rate {classic_rate}:")
raw_line = train(x_data, y_data, rate=classic_rate, steps=5000)

# %% [markdown]
# A learning rate belongs to a scale. The cost's curvature along W is the mean of x squared, and along b it is 1.
# Where rate times curvature is above 2, each step overshoots further than the last. Where it is tiny, the steps
# barely move. In standard units each column has mean 0 and deviation 1, so the curvature is 1 in every direction,
# and one rate suits every table. We train again in those units, and convert the line back.

# %%
x_mean, x_unit = x_data.mean(), x_data.std()
y_mean, y_unit = y_data.mean(), y_data.std() or 1.0
x_standard = (x_data - x_mean) / x_unit
y_standard = (y_data - y_mean) / y_unit


def in_original_units(slope, intercept):
    slope = slope * y_unit / x_unit
    return slope, intercept * y_unit + y_mean - slope * x_mean


print("In standard units, at rate 0.1:")
standard_line = in_original_units(*train(x_standard, y_standard, rate=0.1, steps=200))
best_line = in_original_units(*np.polyfit(x_standard, y_standard, 1))

# %% [markdown]
# Least squares gives the exact answer, so we can say how the first run went.

# %%
ends = np.array([x_data.min(), x_data.max()])
curvature = np.linalg.eigvalsh([[np.mean(x_data**2), x_mean], [x_mean, 1]]).max()  # in the steepest direction

print("Raw numbers:    slope {:.6g}, intercept {:.7g}".format(*raw_line))
print("Standard units: slope {:.6g}, intercept {:.7g}".format(*standard_line))
print("Least squares:  slope {:.6g}, intercept {:.7g}".format(*best_line))

if classic_rate * curvature > 2 and raw_line != (0, 0):  # with every y at 0, it starts at the answer
    outcome, reason = "blew up", f"each step overshoots, unless the rate is below {2 / curvature:.3g}"
elif not np.isfinite(raw_line).all():
    outcome, reason = "blew up", "they are too large for float32"
elif (gap := np.abs(np.polyval(raw_line, ends) - np.polyval(best_line, ends)).max()) > 0.001 * y_unit:
    outcome, reason = "crawled", f"after 5,000 steps its line is still up to {gap:.3g} from the best one"
else:
    outcome, reason = "arrived", f"rate {classic_rate} happens to suit this table"
print(f"On the raw numbers, descent {outcome}: {reason}.")

# %%
figure, axes = lesson.subplots()
axes.plot(x_data, y_data, "o", alpha=0.6, label=source)
for name, (slope, intercept), style in [
    ("standard units", standard_line, {"color": "C2", "linewidth": 7, "alpha": 0.5}),
    ("raw numbers", raw_line, {"color": "C1"}),
    ("least squares", best_line, {"color": "black", "linestyle": "--", "linewidth": 1.5}),
]:
    if name == "raw numbers" and outcome == "blew up":
        axes.plot([], [], " ", label="raw numbers: no line to draw")
    else:
        label = f"{name}: slope {slope:.4g}, intercept {intercept:.4g}"
        axes.plot(ends, slope * ends + intercept, label=label, **style)
axes.set_title(f"Descent on the raw numbers {outcome}. Standard units took 200 steps")
axes.set_xlabel(x_name, parse_math=False)  # a $ in a header is not a formula
axes.set_ylabel(y_name, parse_math=False)
axes.legend()
lesson.show(figure)

# %% [markdown]
# **What to notice.** On the raw insurance numbers the slope is roughly right after a few steps, but the intercept
# is still creeping up after 5,000. The cost is some 2,000 times more curved in one direction than in the other,
# and one rate has to serve both. Multiply `x_data` by 10 and the first run blows up; divide it by 1,000 and the
# slope hardly moves. The run in standard units stays the same.
#
# ## Exercises
#
# **1.** We changed units in NumPy. Do it in the graph, so that it works on whatever table is fed.


# %%
def standardise(table):
    """A tensor like `table`, of shape [None, None], in which each column has mean 0 and deviation 1."""
    raise NotImplementedError


@exercise(1)
def check_standardise(sess):
    table = tf.placeholder(tf.float32, [None, None])
    rows = np.array([[1, 900], [2, 100], [4, 300], [9, 200]])
    result = sess.run(standardise(table), {table: rows})
    expect(result.mean(axis=0), [0, 0], "a column's mean is not 0. Along which axis do you take it?")
    expect(result.std(axis=0), [1, 1], "a column's deviation is not 1. It is the root of the mean square.")
    expect(np.corrcoef(result.T, rows.T).diagonal(2), [1, 1], "a column should only be shifted and scaled.")


# %% [markdown]
# **2.** There is another cure: leave the numbers raw, and give W and b each a rate that suits its own curvature.
# `minimize(cost, var_list=[W])` trains W alone, and `tf.group` joins two ops. Arrive within 200 steps.


# %%
def two_rates(cost, W, b, x):
    """An op for one step on this lesson's cost. `x` is the NumPy array of inputs."""
    raise NotImplementedError


@exercise(2)
def check_two_rates(sess):
    for scale in 1, 100:
        x = scale * np.array([2.0, 5.0, 11.0, 30.0, 80.0])
        W, b = tf.Variable(0.0), tf.Variable(0.0)
        step = two_rates(tf.reduce_mean(tf.square(W * x + b - (3 * x / scale + 20))) / 2, W, b, x)
        sess.run(tf.global_variables_initializer())
        for _ in range(200):
            sess.run(step)
        line = sess.run([W * scale, b])
        assert np.all(np.abs(line) < 1e3), f"with x up to {x.max():g} it blows up. Does W's rate depend on x?"
        expect(line, [3, 20], f"with x up to {x.max():g} it crawls: b is {line[1]:.3g}, on its way to 20.", 0.01)
