# %% [markdown]
# # The optimizers' paths on a loss surface
#
# With only two weights we can draw the loss as a map, and watch each optimizer cross it. Our map is a narrow
# valley, which is what features on different scales give you.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("loss_surface")

# %% [markdown]
# ## A valley
#
# The loss is least at (0, 0). Its *curvature*, the second derivative, is 1 along the valley and 50 across it.


# %%
def valley(a, b):
    return (a**2 + 50 * b**2) / 2


def walk(make_optimizer, surface=valley):
    """The point (a, b) at the start and after each of 60 steps."""
    with tf.Graph().as_default(), tf.Session() as sess:
        point = tf.Variable([-4.0, 1.0], name="point")
        train = make_optimizer().minimize(surface(point[0], point[1]))
        sess.run(tf.global_variables_initializer())
        path = [sess.run(point)]
        for _ in range(60):
            sess.run(train)
            path.append(sess.run(point))
    return np.array(path)


# %% [markdown]
# ## The steep side sets the rate
#
# A step of gradient descent multiplies a by 1 − rate, and b by 1 − 50·rate. Past a rate of 2/50 = 0.04 that second
# factor is below −1, and b grows for ever. So the rate must stay small, and a crawls.

# %%
for rate in (0.01, 0.038, 0.042):
    a, b = walk(lambda rate=rate: tf.train.GradientDescentOptimizer(rate))[-1]
    print(f"Rate {rate:<5} ends at a {a:7.3f}   b {b:7.3f}")

# %% [markdown]
# ## Two ways round it
#
# *Momentum* steps along a fading sum of the past gradients. Those across the valley keep changing sign and cancel,
# while those along it agree and add up.
#
# *Adam* has momentum too, and divides each weight's step by the usual size of that weight's own gradient. So its first
# step moves every weight by the rate, however steep or flat the loss is that way.

# %%
paths = {
    "Descent": walk(lambda: tf.train.GradientDescentOptimizer(0.038)),
    "Momentum": walk(lambda: tf.train.MomentumOptimizer(0.02, momentum=0.75)),
    "Adam": walk(lambda: tf.train.AdamOptimizer(0.25, beta1=0.75)),
}

print()
for name, path in paths.items():
    a, b = path[1] - path[0]
    print(f"{name:9} first step ({a:.3f}, {b:6.3f})   final loss {valley(*path[-1]):.1e}")

# %%
figure, panels = lesson.subplots(3, sharey=True, gridspec_kw={"left": 0.07, "right": 0.98, "top": 0.8, "bottom": 0.13})
grid = np.meshgrid(np.linspace(-4.4, 1, 100), np.linspace(-1.2, 1.2, 100))
for axes, (name, path), color in zip(panels, paths.items(), ["C1", "C0", "C2"]):
    axes.contour(*grid, valley(*grid), [0.1, 0.5, 2, 5, 10, 20, 30], colors="lightgrey", linewidths=1.5)
    axes.plot(*path.T, "o-", color=color, linewidth=2, markersize=5)
    axes.plot(0, 0, "k*", markersize=18)
    axes.set(xlabel="a", yticks=[-1, 0, 1])
    axes.set_title(name, color=color, fontsize=22)
panels[0].set(ylabel="b")
figure.suptitle("Sixty steps in a narrow valley: descent spends them on zigzags", fontsize=24)
lesson.show(figure)

# %% [markdown]
# **What to notice.** All three had the same `tf.gradients` to work with, and differ only in what they remember. Do
# not read a ranking into one map: we chose each one's settings to suit it.
#
# ## Exercises
#
# **1.** Descent is only as quick as the slower of a and b. Find the rate that makes that as quick as it can be.


# %%
def best_rate(flat, steep):
    """The best rate for gradient descent on (flat * a**2 + steep * b**2) / 2."""
    raise NotImplementedError


@exercise(1)
def check_best_rate(sess):
    for curvatures in ([1.0, 50.0], [2.0, 6.0]):
        rate = best_rate(*curvatures)
        here, lower, higher = (np.abs(1 - rate * nudge * np.array(curvatures)).max() for nudge in (1, 0.999, 1.001))
        assert rate > 0 and here <= higher, f"for the curvatures {curvatures}, a higher rate is quicker."
        assert here <= lower, f"for the curvatures {curvatures}, a lower rate is quicker."


# %% [markdown]
# **2.** Write Adam. It keeps two means for each weight, both starting at 0: m ← 0.9·m + 0.1·g, and
# v ← 0.999·v + 0.001·g². After t steps their shares add up to only 1 − 0.9ᵗ and 1 − 0.999ᵗ, so it divides by those
# to get m̂ and v̂. Then it subtracts rate·m̂/√v̂.


# %%
def adam(gradient_at, point, rate, steps):
    """The point after that many steps, in NumPy. `gradient_at(point)` gives g."""
    raise NotImplementedError


@exercise(2)
def check_adam(sess):
    path = walk(lambda: tf.train.AdamOptimizer(0.25))
    for steps, hint in [(1, "the first step moves each weight by the rate."), (10, "keep m and v uncorrected.")]:
        expect(adam(lambda point: point * [1, 50], np.array([-4.0, 1.0]), 0.25, steps), path[steps], hint, 1e-3)


# %% [markdown]
# **3.** Turn the valley by 45°: give `walk` the surface `lambda a, b: valley((a + b) / 2**0.5, (a - b) / 2**0.5)`.
# Does descent still blow up past 0.04? Does Adam's first step still go as far along the valley as across it?
