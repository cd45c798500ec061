# %% [markdown]
# # Vanishing and exploding gradients
#
# On its way back, a gradient is multiplied by each layer's weights and by the slope of its activation. Twenty
# factors a little below 1 leave nothing, and twenty above 1 leave far too much. We measure this before any training.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("vanishing_gradients")

# %% [markdown]
# ## Measure it
#
# Each layer is h ← f(h·W), with weights drawn at a standard deviation σ. We need no real loss: `grad_ys` hands the
# last layer a random gradient, and we see how much of it reaches each of the others.

# %%
DEPTH, WIDTH = 20, 100


def gradient_sizes(activation, stddev):
    """The root mean square of dL/dh at the input, and then after each layer."""
    random = np.random.RandomState(1)
    with tf.Graph().as_default(), tf.Session() as sess:
        hs = [tf.constant(random.randn(32, WIDTH))]
        for _ in range(DEPTH):
            hs.append(activation(tf.matmul(hs[-1], stddev * random.randn(WIDTH, WIDTH))))
        gradients = sess.run(tf.gradients(hs[-1], hs, grad_ys=tf.constant(random.randn(32, WIDTH))))
    return np.sqrt(np.mean(np.square(gradients), axis=(1, 2)))


# %% [markdown]
# ## Predict it
#
# An element of dL/dh is a sum of n = 100 terms of random sign, each a weight times a slope times a gradient from the
# layer above. Such a sum grows like √n, so each layer multiplies the gradient's size by about
#
# σ · √n · (the root mean square of the slope).
#
# A sigmoid's slope is 1/4 at most. A relu's is 1 for half of its inputs and 0 for the rest, which gives √½.
# So for relu the factor is 1 when σ = √(2/n) = 0.14. That choice is known as *He initialization*.

# %%
nets = {
    "relu, stddev 1": (tf.nn.relu, 1.0, np.sqrt(0.5)),
    "relu, stddev 0.14": (tf.nn.relu, np.sqrt(2 / WIDTH), np.sqrt(0.5)),
    "sigmoid, stddev 0.14": (tf.sigmoid, np.sqrt(2 / WIDTH), 0.25),
    "relu, stddev 0.01": (tf.nn.relu, 0.01, np.sqrt(0.5)),
}

sizes = {}
print(f"{'':22}{'predicted factor':>18}{'measured':>10}{'gradient at the input':>23}")
for name, (activation, stddev, slope) in nets.items():
    sizes[name] = gradient_sizes(activation, stddev)
    factor = (sizes[name][0] / sizes[name][-1]) ** (1 / DEPTH)
    print(f"{name:22}{stddev * np.sqrt(WIDTH) * slope:18.3f}{factor:10.3f}{sizes[name][0]:23.1e}")

# %%
figure, axes = lesson.subplots()
for (name, values), color in zip(sizes.items(), ["C1", "C2", "C3", "C0"]):
    axes.semilogy(values, "o-", color=color)
    axes.text(-0.5, values[0], name.replace(", ", "\n"), color=color, fontsize=18, ha="right", va="center")
axes.set(xlim=(-5.5, DEPTH + 0.5), xticks=range(0, DEPTH + 1, 5), ylim=(1e-27, 1e21), yticks=np.logspace(-20, 20, 5))
axes.set(xlabel="layer (the gradient travels from right to left)", ylabel="size of the gradient")
axes.set_title("Every layer multiplies the gradient", fontsize=22)
lesson.show(figure)

# %% [markdown]
# **What to notice.** The lines are straight on a log scale, so the trouble is exponential in the depth. Relu alone
# is no cure: it takes relu *and* the right σ. The sigmoid falls a little faster than predicted, because 1/4 is its
# slope at its very best. And σ = 1, the default of `tf.random_normal`, is far too large for a wide layer.
#
# ## Exercises
#
# **1.** A *leaky* relu has the slope `alpha` below 0, and 1 above. Find the σ that keeps its gradient steady.


# %%
def leaky_stddev(alpha, width):
    """The standard deviation of the weights at which a layer's factor is 1."""
    raise NotImplementedError


@exercise(1)
def check_leaky_stddev(sess):
    for alpha in (0.0, 0.5, 1.0):
        sizes = gradient_sizes(lambda z, alpha=alpha: tf.nn.leaky_relu(z, alpha), leaky_stddev(alpha, WIDTH))
        factor = (sizes[0] / sizes[-1]) ** (1 / DEPTH)
        expect(factor, 1, f"with alpha {alpha} the factor is {factor:.2f}. What is the mean square slope?", 0.03)


# %% [markdown]
# **2.** Can a larger σ save the sigmoid? The formula offers σ = 0.4. Measure it, and explain what you find.
#
# **3.** We measured dL/dh, but training uses dL/dW, which is a layer's input times the gradient that reaches it. With
# relu and σ = 0.01, is dL/dW smaller in the first layer than in the last? Think of what happens to h on the way up.
