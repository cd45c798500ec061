# %% [markdown]
# # Insurance payments against claims, or any two columns of your own
#
# The classic table has 63 regions of Sweden, each with its number of car insurance claims and its total
# payment. That table cannot ship with minigraph, so by default this lesson generates one of the same scale.
# To fit your own file, pass `--csv FILE`. In a notebook, set `csv_file` below.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, read_columns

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
# A learning rate belongs to a scale. The classic 0.001 suits an x in the tens: with larger numbers the steps
# overshoot until they reach nan, and with smaller ones they barely move. So we train on any other data in
# standard units, where each column has mean 0 and deviation 1, and convert the line back afterwards.

# %%
x_is_classic = abs(x_data.mean()) < 25 and 20 < x_data.std() < 30
y_is_classic = abs(y_data.mean()) < 150 and 50 < y_data.std() < 150

if x_is_classic and y_is_classic:
    learning_rate = 0.001
    x_shift, x_unit, y_shift, y_unit = 0.0, 1.0, 0.0, 1.0
else:
    learning_rate = 0.01
    x_shift, x_unit, y_shift, y_unit = x_data.mean(), x_data.std(), y_data.mean(), y_data.std() or 1.0
    print(f"This data is on another scale, so training and its log use standard units, at rate {learning_rate}.")

train_X = (x_data - x_shift) / x_unit
train_Y = (y_data - y_shift) / y_unit


def in_original_units(slope, intercept):
    slope = float(slope) * y_unit / x_unit
    return slope, float(intercept) * y_unit + y_shift - slope * x_shift


# %% [markdown]
# `"float"` means float32. The float64 arrays that we feed are converted on the way in.

# %%
tf.reset_default_graph()

X = tf.placeholder("float")
Y = tf.placeholder("float")
W = tf.Variable(0.0, name="weight")
b = tf.Variable(0.0, name="bias")

prediction = tf.add(tf.multiply(X, W), b)
cost = tf.reduce_sum(tf.pow(prediction - Y, 2)) / (2 * n)
optimizer = tf.train.GradientDescentOptimizer(learning_rate).minimize(cost)

# %%
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())

    for step in range(1, 5001):
        sess.run(optimizer, feed_dict={X: train_X, Y: train_Y})
        if step % 50 == 0:
            cost_value = sess.run(cost, feed_dict={X: train_X, Y: train_Y})
            print(f"step {step:4d}   cost {cost_value:.5f}   W {sess.run(W):.5f}   b {sess.run(b):.5f}")

    slope, intercept = in_original_units(sess.run(W), sess.run(b))

best_slope, best_intercept = in_original_units(*np.polyfit(train_X, train_Y, 1))
print(f"Gradient descent: slope {slope:.6g}, intercept {intercept:.7g}")
print(f"Least squares:    slope {best_slope:.6g}, intercept {best_intercept:.7g}")

# %%
ends = np.array([x_data.min(), x_data.max()])

figure, axes = lesson.subplots()
axes.plot(x_data, y_data, "o", alpha=0.6, label=source)
label = f"gradient descent: slope {slope:.4g}, intercept {intercept:.4g}"
axes.plot(ends, slope * ends + intercept, linewidth=4, label=label)
label = f"least squares: slope {best_slope:.4g}, intercept {best_intercept:.4g}"
axes.plot(ends, best_slope * ends + best_intercept, "k--", linewidth=1.5, label=label)
axes.set_title("5,000 steps of descent beside the exact answer")
axes.set_xlabel(x_name, parse_math=False)  # a $ in a header is not a formula
axes.set_ylabel(y_name, parse_math=False)
axes.legend()
lesson.show(figure)

# %% [markdown]
# **What to notice.** On the insurance data the slope is roughly right after a few steps, but the intercept is
# still creeping up after 5,000. The cost is some 2,000 times more curved in one direction than in the other,
# and one rate has to serve both. Set `x_is_classic = False` to see how standard units cure that.
