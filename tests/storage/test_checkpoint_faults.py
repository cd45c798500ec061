"""Saves that stop half way, and files that are damaged."""

import errno
import io
import itertools
import os
import shutil
import subprocess
import sys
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


def latest_values(folder):
    prefix = tf.train.latest_checkpoint(folder)
    assert os.path.exists(prefix + ".index")
    return tuple(int(tf.train.load_variable(prefix, name).max()) for name in "ab")


@pytest.fixture
def save():
    """save(n, step) saves two variables that are both n."""
    variables = [tf.Variable(np.zeros(3000), name=name) for name in "ab"]
    saver, session = tf.train.Saver(max_to_keep=1), tf.Session()

    def save(number, step):
        for variable in variables:
            variable.load(np.full(3000, number), session)
        saver.save(session, "run/m", step)

    return save


@pytest.mark.parametrize("step", [1, 2], ids=["same prefix", "new prefix"])
def test_the_folder_is_restorable_at_every_moment_of_a_save(save, step):
    """A kill leaves the files as they are, so copy them after each call that could change one."""
    save(1, 1)
    moments = itertools.count()

    def copy_folder(frame, event, function):
        if event == "c_return" and function.__name__ in ("open", "write", "flush", "close", "replace", "remove"):
            shutil.copytree("run", f"moment-{next(moments):04d}")

    sys.setprofile(copy_folder)
    try:
        save(2, step)
    finally:
        sys.setprofile(None)
    history = [latest_values(folder) for folder in sorted(Path().glob("moment-*"))]
    assert [values for values, _ in itertools.groupby(history)] == [(1, 1), (2, 2)]


@pytest.mark.parametrize("step", [1, 2], ids=["same prefix", "new prefix"])
@pytest.mark.parametrize("room", [0, 100, 30_000, 47_999])
def test_a_full_disk_keeps_the_last_checkpoint(save, step, room):
    resource = pytest.importorskip("resource")
    save(1, 1)
    before = sorted(os.listdir("run"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(tf.errors.ResourceExhaustedError, match="Could not write"):
            save(2, step)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert latest_values("run") == (1, 1)
    assert sorted(os.listdir("run")) == before


@pytest.mark.parametrize("failing", ["-of-00001", ".meta", ".index", "checkpoint"])
def test_saving_goes_on_after_any_file_fails(save, failing, monkeypatch):
    def replace(source, target, replace=os.replace):
        if target.endswith(failing):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    save(1, 1)
    with monkeypatch.context() as patch, pytest.raises(tf.errors.ResourceExhaustedError, match="No space"):
        patch.setattr(os, "replace", replace)
        save(2, 2)
    assert latest_values("run") == (1, 1)
    save(3, 3)
    assert latest_values("run") == (3, 3)
    assert not tf.train.checkpoint_exists("run/m-1")


def test_a_killed_process_leaves_a_whole_checkpoint():
    script = """if True:
        import minigraph as tf
        grow = [tf.assign_add(tf.Variable(tf.zeros([50000]), name=name), tf.ones([50000])) for name in "ab"]
        saver, session = tf.train.Saver(), tf.Session()
        session.run(tf.global_variables_initializer())
        while True:
            session.run(grow)
            print(saver.save(session, "run/m"), flush=True)
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        for _ in range(3):
            process.stdout.readline()
        process.kill()
    a, b = latest_values("run")
    assert a == b >= 3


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
