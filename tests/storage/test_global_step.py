"""The global step, as checkpoints and event files take it."""

import numpy as np
import pytest

import minigraph as tf


def test_a_step_may_have_one_element(tmp_path):
    step, sess = tf.Variable([7]), tf.Session()
    sess.run(step.initializer)
    assert tf.train.global_step(sess, step) == 7
    assert tf.train.Saver().save(sess, tmp_path / "model", step).endswith("model-7")
    with tf.summary.FileWriter(tmp_path / "logs") as writer:
        writer.add_summary(tf.Summary(), sess.run(step))
        with pytest.raises(TypeError, match="one number"):
            writer.add_summary(tf.Summary(), np.array([1, 2]))
    assert list(tf.train.summary_iterator(next((tmp_path / "logs").iterdir())))[-1].step == 7
