"""Checkpoints that minigraph 0.1 wrote, whole or damaged."""

import io
import os
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf

SAMPLE = Path(__file__).parent / "data" / "checkpoint_v1" / "model-100.data.npz"


@pytest.fixture(autouse=True)
def fresh_graph_and_folder(tmp_path, monkeypatch):
    tf.reset_default_graph()
    monkeypatch.chdir(tmp_path)


def test_it_restores_whole_and_training_goes_on():
    weights = tf.Variable(tf.zeros([2, 3]), name="layer/weights")
    step, words = tf.Variable(np.int64(0), name="step"), tf.Variable(["", "", ""], name="words")
    session = tf.Session()
    tf.train.Saver().restore(session, tf.train.latest_checkpoint(SAMPLE.parent))
    assert session.run(tf.scatter_add(weights, [0], [[1.0, 1, 1]])).tolist() == [[1, 2, 3], [3, 4, 5]]
    assert (session.run(step), session.run(words).tolist()) == (100, ["café".encode(), b"", b"\0"])


def test_it_is_recovered_and_deleted_in_turn():
    shutil.copytree(SAMPLE.parent, "run")
    variable, saver, session = tf.Variable(1), tf.train.Saver(max_to_keep=1), tf.Session()
    session.run(variable.initializer)
    saver.recover_last_checkpoints(tf.train.get_checkpoint_state("run").all_model_checkpoint_paths)
    saver.save(session, "run/m")
    assert sorted(os.listdir("run")) == ["checkpoint", "m.data-00000-of-00001", "m.index", "m.meta"]


def test_a_damaged_later_index_does_not_bring_the_old_values_back():
    shutil.copy(SAMPLE, "m.data.npz")
    Path("m.index").write_bytes(bytes(100))
    with pytest.raises(tf.errors.DataLossError):
        tf.train.load_variable("m", "step")


def read_all(content):
    """The values in a data file, checking that reading takes little memory."""
    Path("m.data.npz").write_bytes(content)
    tracemalloc.start()
    try:
        reader = tf.train.NewCheckpointReader("m")
        return {name: reader.get_tensor(name).tolist() for name in reader.get_variable_to_shape_map()}
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 5_000_000


def test_damage_is_reported_or_harmless():
    good = SAMPLE.read_bytes()
    expected, random = read_all(good), np.random.default_rng(0)
    directory = good.index(b"PK\x01\x02")  # the part that no CRC covers
    places = [*random.integers(directory, size=100), *range(directory, len(good))]
    for place in places:
        damaged = bytearray(good)
        damaged[place] ^= int(random.integers(1, 256))
        try:
            assert read_all(damaged) == expected
        except tf.errors.DataLossError as error:
            assert "damaged" in str(error)
    for length in range(0, len(good), 97):
        with pytest.raises(tf.errors.DataLossError):
            read_all(good[:length])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def rewritten(changes, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(SAMPLE) as sample, zipfile.ZipFile(file, "w") as archive:
        for name in sample.namelist():
            content = changes.get(name.removesuffix(".npy"))
            archive.writestr(name, content or sample.read(name), compression if content else zipfile.ZIP_STORED)
    return file.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda: rewritten({"value/step": npy(np.zeros(1)).replace(b"(1,), }" + b" " * 11, b"(100000000000,), }")}),
        lambda: rewritten({"value/step": npy(np.array([{"pickled": 1}]))}),
        lambda: rewritten({"value/step": npy(np.zeros(2_000_000))}, zipfile.ZIP_DEFLATED),
        lambda: rewritten({"length/words": npy(np.array([2**40, -(2**40), 6]))}),
        lambda: rewritten({"members": npy(np.zeros(10**10, "V0"))}),
        lambda: rewritten({"version": npy(np.array(0))}),
    ],
    ids=["huge shape", "pickle", "compressed", "string lengths", "endless empty items", "version 0"],
)
def test_well_formed_nonsense_is_refused(make):
    with pytest.raises(tf.errors.DataLossError, match="damaged"):
        read_all(make())


def test_damage_to_the_last_value_changes_no_variable():
    Path("m.data.npz").write_bytes(SAMPLE.read_bytes().replace(b"caf", b"cat"))
    step, _ = tf.Variable(np.int64(0), name="step"), tf.Variable(["", "", ""], name="words")
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    with pytest.raises(tf.errors.DataLossError):
        tf.train.Saver().restore(session, "m")
    assert session.run(step) == 0
