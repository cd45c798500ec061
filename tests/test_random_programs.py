"""Random training programs against TensorFlow's recorded answers, and planted faults to show that they can differ."""

import numpy as np
import pytest

import minigraph as tf
from tests.random_programs import sample
from tests.random_programs.verdicts import answer_in, differences, faults
from tests.random_programs.writer import OPTIMIZERS, source_for

SAMPLE = sample.load()


def test_the_writer_still_writes_the_recorded_programs():
    changed = [seed for seed, (digest, _) in SAMPLE.items() if sample.digest(source_for(seed)) != digest]
    assert not changed, "record the sample again, as docs/development.md shows"


@pytest.mark.parametrize("seed", SAMPLE)
def test_a_program_trains_as_on_tensorflow(seed):
    source = source_for(seed)
    assert not faults(source, SAMPLE[seed][1]), source


def test_the_sample_has_each_kind_of_program():
    sources = "\n".join(map(source_for, SAMPLE))
    wanted = [f"{kind}Optimizer" for kind in OPTIMIZERS]
    wanted += ["unordered", "control_dependencies", "early_", "(write", "scatter_", "constraint", "global_norm"]
    wanted += ["gather_nd", "concat", "add_n", "cast", "cond", "repeat", "map_fn", "MovingAverage", "batch_norm"]
    assert not [text for text in wanted if text not in sources]


def caught():
    return any(faults(source_for(seed), answer) for seed, (_, answer) in SAMPLE.items())


def test_a_sparse_gradient_made_dense_is_caught(monkeypatch):
    apply = tf.train.Optimizer.apply_gradients

    def densely(self, pairs, *arguments, **options):
        pairs = [(tf.convert_to_tensor(grad), variable) for grad, variable in pairs if grad is not None]
        return apply(self, pairs, *arguments, **options)

    monkeypatch.setattr(tf.train.Optimizer, "apply_gradients", densely)
    assert caught()


def test_a_lost_control_dependency_is_caught(monkeypatch):
    wait_for = tf.control_dependencies
    monkeypatch.setattr(tf, "control_dependencies", lambda earlier: wait_for([]))
    assert caught()


def history(**values):
    return {name: np.float32(value) for name, value in values.items()}


@pytest.mark.parametrize(
    "wrong",
    [history(w=1, slot=0.01001), history(w=1), history(w=1, slot=0.01, more=0), history(w=[1], slot=0.01)],
    ids=["a tenth of a percent in a slot", "a missing slot", "an extra slot", "another shape"],
)
def test_any_change_to_a_history_is_a_difference(wrong):
    assert len(list(differences(wrong, history(w=1, slot=0.01)))) == 1


def test_nan_agrees_with_nothing():
    assert list(differences(history(w=np.nan), history(w=np.nan)))


def test_a_race_is_no_answer():
    one, other = history(w=1), history(w=2)
    assert answer_in({"as written": [one, one]}) == ("ordered", one)
    assert answer_in({"as written": [one, other]})[1] is None
    assert answer_in({"as written": [one, one], "by the rules": [one, other]})[1] is None


def test_the_rules_outrank_a_steady_answer_to_a_race():
    steady, ruled = history(w=1), history(w=2)
    kind, answer = answer_in({"as written": [steady, steady], "by the rules": [ruled, ruled]})
    assert kind.startswith("unordered")
    assert answer is ruled
