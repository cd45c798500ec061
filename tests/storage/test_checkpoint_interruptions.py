"""Saves that stop half way, or run at the same time."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf

DATA = Path(__file__).parent / "data"
FILE_CALLS = {"open", "write", "flush", "fsync", "close", "replace", "remove", "link", "truncate", "lockf", "listdir"}


@pytest.fixture(autouse=True)
def fresh_graph_and_folder(tmp_path, monkeypatch):
    tf.reset_default_graph()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", os.fstat)  # which is quicker, and only a power cut could tell


class Run:
    """A training run whose two variables always hold the same number."""

    def __init__(self, folder="run", max_to_keep=1):
        with tf.Graph().as_default():
            self.variables = [tf.Variable(np.zeros(3000), name=name) for name in ("step", "other")]
            self.saver, self.session, self.folder = tf.train.Saver(max_to_keep=max_to_keep), tf.Session(), folder

    def save(self, number, step=None, name="m", **options):
        for variable in self.variables:
            variable.load(np.full(3000, number), self.session)
        return self.saver.save(self.session, os.path.join(self.folder, name), step, **options)

    def resume(self):
        self.saver.recover_last_checkpoints(tf.train.get_checkpoint_state(self.folder).all_model_checkpoint_paths)
        return self


def latest(folder="run"):
    reader = tf.train.load_checkpoint(folder)
    (number,) = {int(reader.get_tensor(name).max()) for name in ("step", "other") if reader.has_tensor(name)} or {0}
    for name in reader.get_variable_to_shape_map():
        reader.get_tensor(name)
    return number


def holds_only(folder, *names):
    expected = [f"{name}.{ending}" for name in names for ending in ("data-00000-of-00001", "index", "meta")]
    assert sorted(os.listdir(folder)) == sorted(["checkpoint", *expected])
    assert all(os.path.getsize(Path(folder, f"{name}.data-00000-of-00001")) == 48000 for name in names)


def watching(action, when, react):
    """Call `react` before or after each call that could change a file."""

    def watch(frame, event, function):
        if event == when and function.__name__ in FILE_CALLS and not function.__qualname__.startswith("BytesIO"):
            react()

    sys.setprofile(watch)
    try:
        action()
    finally:
        sys.setprofile(None)


def kills(action, folder="run"):
    """A kill leaves the files as they are. So copies of the folder at each moment are what kills would leave."""
    copies, last = [], None

    def copy():
        nonlocal last
        files = {entry.name: (entry.inode(), entry.stat().st_size) for entry in os.scandir(folder)}
        if files != last:
            copies.append(shutil.copytree(folder, f"{folder}-{len(copies)}"))
        last = files

    watching(action, "c_return", copy)
    return copies


def ours():
    Run().save(1, name="model-100")


def format_1():
    shutil.copytree(DATA / "checkpoint_v1", "run")


def sharded():
    os.mkdir("run")
    for path in (DATA / "tensorflow_checkpoints").glob("sharded.*"):
        shutil.copy(path, "run/model-100" + path.suffix)
    shutil.copy(DATA / "checkpoint_v1" / "checkpoint", "run")


def without_links(*_):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.skipif(os.name == "nt", reason="a locked file cannot be copied")
@pytest.mark.parametrize("step", [100, 200], ids=["same prefix", "new prefix"])
@pytest.mark.parametrize("links", [True, False], ids=["links", "no links"])
@pytest.mark.parametrize("start", [ours, format_1, sharded])
def test_a_kill_at_any_moment_leaves_old_or_new_and_the_next_save_clears_up(start, links, step, monkeypatch):
    start()
    if not links:
        monkeypatch.setattr(os, "link", without_links)
    old, run = latest(), Run().resume()
    copies = kills(lambda: run.save(2, step, "model"))
    assert [number for number, _ in itertools.groupby(map(latest, copies))] == [old, 2]
    holds_only("run", f"model-{step}")
    for copy in copies:
        Run(copy).resume().save(3, 300, "model")
        holds_only(copy, "model-300")


@pytest.mark.skipif(os.name == "nt", reason="a locked file cannot be copied")
def test_a_second_kill_while_clearing_up_after_the_first():
    Run().save(1)
    for copy in kills(lambda: Run().save(2)):
        old, run = latest(copy), Run(copy)
        for again in kills(lambda run=run: run.save(3), copy):
            assert latest(again) in (old, 3)
            assert len(os.listdir(again)) <= 7


@pytest.mark.skipif(os.name == "nt", reason="a locked file cannot be copied")
def test_clearing_up_spares_what_earlier_runs_completed():
    Run().save(1, 1), Run().save(2, 2), Run().save(3, name="unlisted", write_state=False)
    for step in (1, 4):  # over a checkpoint that the state file no longer lists, and a new one
        for copy in kills(lambda step=step: Run().save(4, step)):
            completed = ["m-4"] if tf.train.latest_checkpoint(copy).endswith("m-4") else []
            Run(copy).save(5, 5)
            names = ["m-1", "m-2", "unlisted", "m-5", *completed]
            assert len(os.listdir(copy)) == 1 + 3 * len(names)
            assert all(latest(os.path.join(copy, name)) for name in names)
            shutil.rmtree(copy)


@pytest.mark.filterwarnings("ignore:Could not delete", "ignore::ResourceWarning")
@pytest.mark.parametrize("numbered", [False, True], ids=["same prefix", "new prefix"])
@pytest.mark.parametrize(
    ("when", "error"),
    [("c_call", OSError(errno.EIO, "I/O error")), ("c_call", KeyboardInterrupt()), ("c_return", KeyboardInterrupt())],
    ids=["error", "Ctrl-C before", "Ctrl-C after"],
)
def test_failing_at_each_file_operation_in_turn_piles_nothing_up(when, error, numbered):
    run, number = Run(max_to_keep=2), 0
    run.save(0, 0 if numbered else None)
    for turn in range(1, 90):
        calls, old, number = itertools.count(1), latest(), turn

        def fail(calls=calls, turn=turn):
            if next(calls) == turn:
                raise type(error)(*error.args)

        try:
            watching(lambda turn=turn: run.save(turn, turn if numbered else None), when, fail)
        except (tf.errors.OpError, KeyboardInterrupt):
            assert latest() in (old, number)
        else:
            assert latest() == number
        assert len(os.listdir("run")) <= 12
    assert next(calls) <= number  # the last saves ran to their end
    holds_only("run", *(["m-88", "m-89"] if numbered else ["m"]))


@pytest.mark.parametrize("step", [1, 2], ids=["same prefix", "new prefix"])
@pytest.mark.parametrize("room", [0, 10, 100, 30_000, 47_999])
def test_a_full_disk_keeps_the_last_checkpoint(step, room):
    resource, run = pytest.importorskip("resource"), Run()
    run.save(1, 1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(tf.errors.ResourceExhaustedError, match="Could not write"):
            run.save(2, step)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert latest() == 1
    holds_only("run", "m-1")


def test_a_signal_handler_may_save_in_the_middle_of_a_save():
    run, calls = Run(), itertools.count()
    run.save(1)
    watching(lambda: run.save(2), "c_return", lambda: next(calls) == 8 and Run().save(3, name="rescue"))
    holds_only("run", "m", "rescue")
    assert latest() == 2


def test_threads_that_save_to_one_prefix_take_turns():
    def work(number):
        run = Run()
        for _ in range(10):
            run.save(number)
            assert latest() in range(4)

    with ThreadPoolExecutor(4 if os.name == "posix" else 1) as pool:
        list(pool.map(work, range(4)))
    holds_only("run", "m")


SAVING_FOR_EVER = """if True:
    import minigraph as tf
    grow = [tf.assign_add(tf.Variable(tf.zeros([50000]), name=name), tf.ones([50000])) for name in ("step", "other")]
    saver, session = tf.train.Saver(), tf.Session()
    session.run(tf.global_variables_initializer())
    while True:
        session.run(grow)
        print(saver.save(session, "run/m"), flush=True)
"""


@pytest.mark.skipif(os.name == "nt", reason="a file that is being read cannot be replaced")
def test_a_process_that_saves_beside_another_and_is_then_killed():
    with subprocess.Popen([sys.executable, "-c", SAVING_FOR_EVER], stdout=subprocess.PIPE) as process:
        try:
            run = Run()
            for number in range(20):
                assert process.stdout.readline()
                run.save(number, name="m" if number % 2 else "n")
                assert latest() >= 0
            assert process.poll() is None
        finally:
            process.kill()
    assert latest() >= 0
    run.save(7)
    holds_only("run", "m")


@pytest.mark.parametrize(
    "notes",
    [b"[", b"[" * 100_000, b"[1, 2, 3]", json.dumps(["../m", "../none", {"": ["../m", "m/../../m"]}]).encode()],
    ids=["cut short", "deep", "numbers", "another folder"],
)
def test_a_strangers_journal_deletes_nothing_elsewhere(notes):
    Run(".").save(1)
    os.mkdir("run")
    Path("run/.unfinished-save").write_bytes(notes)
    Run().save(2)
    assert (latest("."), latest()) == (1, 2)
    holds_only("run", "m")
