"""Training a program. This file also runs on Python 3.7."""

from collections import defaultdict

import numpy as np

from ..random_graphs.script import Script

STEPS = 12


class Training(Script):
    def __init__(self, tf, source):
        super().__init__(tf)
        self.names.update(repeat=self.repeat, recurrent=self.recurrent)
        self.extend(source)

    def repeat(self, count, body, start):
        """For scripts: a loop in which each turn waits for the one before."""

        def turn(i, value):
            value = body(i, value)
            return self.after([value], lambda: i + 1), value

        return self.tf.while_loop(lambda i, _: i < count, turn, [0, self.tf.convert_to_tensor(start)])[1]

    def recurrent(self, kind, steps, lengths):
        """For scripts: the last output of an RNN. Cells of one kind share their weights."""
        tf = self.tf
        with tf.variable_scope(kind, reuse=tf.AUTO_REUSE, initializer=tf.random_uniform_initializer(-1, 1, seed=1)):
            return tf.nn.dynamic_rnn(getattr(tf.nn.rnn_cell, kind)(2), steps, lengths, dtype=tf.float32)[0][:, -1]

    def batches(self):
        """A batch repeats some rows of a table and leaves others out, which tells a sparse update from a dense one."""
        rng = np.random.RandomState(self.names["feed_seed"])
        for step in range(STEPS):
            size = 3 if step % 5 == 4 else 4
            values = {
                "x": rng.uniform(-1, 1, [size, 3]),
                "y": rng.uniform(-1, 1, [size, 2]),
                "ids": rng.randint(0, 6, size),
                "flag": rng.rand() < 0.6,
                "count": rng.randint(0, 4),
                "rate": rng.uniform(0.01, 0.05),
            }
            yield {self.names[name]: value for name, value in values.items() if name in self.names}

    def history(self, config=None, witnesses=()):
        """Each fetch at every step, and each variable after the last. Each run also fetches its witness, if any."""
        found = defaultdict(list)
        with self.session(config=config) as session:
            for feeds in self.batches():
                for run, fetches in enumerate(self.names["runs"]):
                    values, _ = session.run([fetches, witnesses[run : run + 1]], feeds)
                    for place, value in enumerate(values):
                        if value is not None:
                            found[f"runs[{run}][{place}]"].append(np.array(value))
            found.update(session.run({v.op.name: v for v in self.graph.get_collection("variables")}))
        return {name: np.array(values) for name, values in found.items()}
