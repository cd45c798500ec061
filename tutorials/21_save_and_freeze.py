# %% [markdown]
# # What a checkpoint and a GraphDef hold, and freezing a model
#
# A graph holds ops and a session holds values, so a model is saved in two parts. A *checkpoint* has the values and
# no ops. A *GraphDef* has the ops and no trained values. *Freezing* puts what a prediction needs of both in one file.

# %%
import numpy as np

import minigraph as tf
from minigraph.lessons import Lesson, exercise, expect

lesson = Lesson("save_and_freeze")
folder = lesson.folder / "save_and_freeze_model"
folder.mkdir(exist_ok=True)
prefix = str(folder / "model")

# %% [markdown]
# ## Train and save
#
# The model takes 100 numbers and learns 20 multiples of their sum, the first of which is the sum itself. We name the
# input and the output, because a file keeps the ops' names and knows nothing of Python's.

# %%
x_data = np.random.RandomState(1).randn(400, 100)
y_data = x_data.sum(axis=1, keepdims=True) * np.linspace(1, -1, 20)
ones = np.ones((1, 100))

with tf.Graph().as_default(), tf.Session() as sess:
    x = tf.placeholder(tf.float32, [None, 100], name="x")
    y = tf.placeholder(tf.float32, [None, 20], name="y")
    W = tf.Variable(tf.random_normal([100, 20], seed=1), name="W")
    b = tf.Variable(tf.zeros([20]), name="b")
    prediction = tf.add(tf.matmul(x, W), b, name="prediction")
    train = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_mean(tf.square(prediction - y)), name="train")
    sess.run(tf.global_variables_initializer())
    for _ in range(200):
        sess.run(train, {x: x_data, y: y_data})
    print(f"Trained: a hundred ones add up to {sess.run(prediction, {x: ones})[0, 0]:.3f}")
    print("Saved", tf.train.Saver().save(sess, prefix))

# %% [markdown]
# ## The checkpoint: names and values
#
# `model.index` lists the variables and `model.data-…` has their bytes. We can read them with no graph at all. There
# are more than the two that we made: Adam keeps two slots for each, and needs them to go on where it stopped.

# %%
saved = {name: tf.train.load_variable(prefix, name) for name, _ in tf.train.list_variables(prefix)}
print("\nThe checkpoint holds:")
for name, value in saved.items():
    print(f"  {name:12} shape {value.shape!s:10} {value.nbytes:5} bytes")

# %% [markdown]
# ## The GraphDef: ops
#
# `model.meta` has the GraphDef, a list of nodes that each have a name, a type, inputs and settings. It also notes
# which of them are variables. From it we get the graph back without the code that built it. But a variable's node has
# only a shape and a type: run the initializer, and the model is as ignorant as it began.

# %%
with tf.Graph().as_default(), tf.Session() as sess:
    saver = tf.train.import_meta_graph(prefix + ".meta")
    nodes = {node.name: node for node in sess.graph_def.node}
    print(f"\nThe GraphDef has {len(nodes)} nodes, such as:")
    for name in ("W", "MatMul", "prediction"):
        print(f"  {name} = {nodes[name].op}({', '.join(nodes[name].input)})")

    sess.run(tf.global_variables_initializer())
    print(f"The graph alone:     {sess.run('prediction:0', {'x:0': ones})[0, 0]:7.3f}")
    saver.restore(sess, prefix)
    print(f"With the checkpoint: {sess.run('prediction:0', {'x:0': ones})[0, 0]:7.3f}")

# %% [markdown]
# ## Freezing
#
# Freezing keeps only the nodes that the outputs need, as a run does, and turns each variable among them into a constant
# with its present value. The labels, the loss, the gradients and Adam all go.

# %%
with tf.Graph().as_default(), tf.Session() as sess:
    tf.train.import_meta_graph(prefix + ".meta").restore(sess, prefix)
    frozen = tf.graph_util.convert_variables_to_constants(sess, sess.graph_def, ["prediction"])
print("\nSaved", tf.train.write_graph(frozen, str(folder), "frozen.pb", as_text=False))
print("The frozen graph is", ", ".join(f"{node.name} ({node.op})" for node in frozen.node))

with tf.Graph().as_default(), tf.Session() as sess:
    tf.import_graph_def(tf.GraphDef.FromString((folder / "frozen.pb").read_bytes()), name="")
    answer = sess.run("prediction:0", {"x:0": ones})[0, 0]
    print(f"From that one file, with no initializer: {answer:.3f}, and {len(tf.global_variables())} variables")

# %%
weights = saved["W"].nbytes + saved["b"].nbytes
contents = {  # the bytes of each in the checkpoint, the .meta and the frozen graph
    "ops": [0, (folder / "model.meta").stat().st_size, (folder / "frozen.pb").stat().st_size - weights],
    "weights": [weights, 0, weights],
    "Adam's slots": [sum(value.nbytes for value in saved.values()) - weights, 0, 0],
}

figure, axes = lesson.subplots(gridspec_kw={"left": 0.22, "right": 0.97, "bottom": 0.13, "top": 0.88})
left = np.zeros(3)
for (name, sizes), color in zip(contents.items(), ["C1", "C0", "grey"]):
    bars = axes.barh(range(3), np.divide(sizes, 1000), left=left / 1000, color=color)
    axes.bar_label(bars, [name if size > 2000 else "" for size in sizes], label_type="center", color="w", fontsize=20)
    left += sizes
axes.text(left[2] / 1000, 2, f"  and just {len(frozen.node)} ops", color="C1", fontsize=20, va="center")
axes.set(xlabel="kilobytes", ylim=(2.6, -0.6))
axes.set_yticks(range(3), ["checkpoint", "GraphDef", "frozen graph"], fontsize=20)
figure.suptitle("Freezing keeps only what a prediction needs", fontsize=22)
lesson.show(figure)

# %% [markdown]
# **What to notice.** Names are all that ties a checkpoint to a graph. Keep the checkpoint to go on training, and ship
# the frozen graph. To look inside any of these files, run `minigraph inspect` on it.
#
# ## Exercises
#
# **1.** Make the model's prediction from the checkpoint alone, with NumPy and no session. What did you have to know
# that the checkpoint does not say?


# %%
def predict(prefix, inputs):
    """The prediction for these rows, by the model whose checkpoint is at `prefix`."""
    raise NotImplementedError


@exercise(1)
def check_predict(sess):
    W, b = tf.Variable([[1.0, 2.0], [3.0, 4.0]], name="W"), tf.Variable([0.5, -0.5], name="b")
    sess.run(tf.global_variables_initializer())
    other = tf.train.Saver().save(sess, str(lesson.folder / "save_and_freeze_exercise" / "model"))
    inputs = np.float32([[1, -2]])
    expect(predict(other, inputs), sess.run(tf.matmul(inputs, W) + b), "read both W and b from the given prefix.")


# %% [markdown]
# **2.** Write the first half of freezing, which finds the nodes to keep. In `node.input`, `"a"` and `"a:1"` are outputs
# of the node `a`, and `"^a"` is a control dependency on it.


# %%
def needed(graph_def, output):
    """The set of the names of the node `output` and of all the nodes that it depends on."""
    raise NotImplementedError


@exercise(2)
def check_needed(sess):
    a = tf.sin(tf.placeholder(tf.float32, [2]), name="a")
    tf.exp(tf.split(a, 2)[1], name="second_half")
    with tf.control_dependencies([a]):
        tf.constant(1.0, name="after_a")
    for output in ("a", "second_half", "after_a"):
        wanted = {node.name for node in tf.graph_util.extract_sub_graph(sess.graph_def, [output]).node}
        mine = needed(sess.graph_def, output)
        assert mine == wanted, f"for {output} it keeps {mine}."


# %% [markdown]
# **3.** You build this model again in code and restore our checkpoint. What happens if `W` is now named `weights`? If
# the optimizer is now gradient descent? If it is momentum?
