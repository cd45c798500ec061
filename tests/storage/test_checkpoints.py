"""Saver as scripts use it. Expected values and exception types are those of TensorFlow 1.15.5."""

import os
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from minigraph.storage.checkpoint.reader import CheckpointReader
from tests.file_names import on_disk

DATA = Path(__file__).parent / "data"


@pytest.fixture(autouse=True)
def fresh_graph_and_folder(tmp_path, monkeypatch):
    tf.reset_default_graph()
    monkeypatch.chdir(tmp_path)


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def saved(prefix="run/model", **values):
    with tf.Graph().as_default():
        for name, value in values.items():
            tf.Variable(value, name=name)
        return tf.train.Saver().save(started(), prefix)


@pytest.mark.parametrize(
    "value",
    [
        np.float32(1.5),
        np.arange(6.0).reshape(2, 3).T,
        np.array([np.nan, -np.inf], np.float16),
        np.array([-(2**62)]),
        np.array([[True, False]]),
        np.zeros((0, 3), np.uint8),
        np.array(b"trailing zero\0", object),
        np.array([[b"", "é\n'\"</script>".encode()], [b"\xff\0", b"\0"]], object),
        np.zeros(0, object),
    ],
    ids=repr,
)
def test_a_value_comes_back_exactly(value):
    variable = tf.Variable(value, name="v", dtype=value.dtype)
    saver, session = tf.train.Saver(), tf.Session()
    saver.restore(session, saver.save(started(), "model"))
    np.testing.assert_array_equal(np.asarray(session.run(variable), value.dtype), value, strict=True)


@pytest.mark.parametrize(
    "optimizer",
    [
        lambda rate: tf.train.AdamOptimizer(rate),
        lambda rate: tf.train.MomentumOptimizer(rate, 0.9),
        lambda rate: tf.train.RMSPropOptimizer(rate, momentum=0.5),
        lambda rate: tf.train.AdagradOptimizer(rate),
        lambda rate: tf.train.AdadeltaOptimizer(rate),
    ],
)
def test_resumed_training_equals_unbroken_training(optimizer):
    def train(steps, resume=False):
        tf.reset_default_graph()
        w, step = tf.Variable([1.0, -2.0]), tf.train.get_or_create_global_step()
        rate = tf.train.exponential_decay(0.1, step, 2, 0.9)
        update = optimizer(rate).minimize(tf.reduce_sum(tf.square(w - 3)), step)
        saver, session = tf.train.Saver(), tf.Session() if resume else started()
        if resume:
            saver.restore(session, tf.train.latest_checkpoint("run"))
        for _ in range(steps):
            session.run(update)
        return saver.save(session, "run/model", step), session.run(tf.global_variables())

    unbroken = train(10)
    assert train(4)[0] == "run/model-4"
    np.testing.assert_equal(train(6, resume=True), unbroken)


def test_a_restored_variable_can_be_updated_without_changing_what_is_restored_next():
    prefix = saved(v=[1.0, 2.0])
    v = tf.Variable([0.0, 0.0], name="v")
    saver, session = tf.train.Saver(), tf.Session()
    for _ in range(2):
        saver.restore(session, prefix)
        assert session.run(tf.scatter_add(v, [0], [5.0])).tolist() == [6, 2]


def test_var_list_chooses_and_renames():
    a, b = tf.Variable(1, name="a"), tf.Variable(2, name="b")
    session = started()
    assert tf.train.list_variables(tf.train.Saver([b]).save(session, "part")) == [("b", [])]
    tf.train.Saver({"b": a}).restore(session, "part")
    assert session.run(a) == 2


@pytest.mark.parametrize("name", ["file", "allow_pickle", "version", "a/../b", "a\\b", "é \n\0%41", "\0"])
def test_any_name_can_be_saved(name):
    variable = tf.Variable(7)
    prefix = tf.train.Saver({name: variable}).save(started(), "model")
    assert tf.train.list_variables(prefix) == [(name, [])]
    assert tf.train.load_variable(prefix, name) == 7


def test_the_empty_name_is_refused_because_the_header_has_it():
    with pytest.raises(ValueError, match="empty name"):
        tf.train.Saver({"": tf.Variable(7)}).save(started(), "model")


def test_many_variables_fill_several_blocks():
    values = {f"layer_{number}/{'w' * (number % 200)}": number for number in range(2100)}
    saver = tf.train.Saver({name: tf.Variable(value) for name, value in values.items()})
    reader = tf.train.NewCheckpointReader(saver.save(started(), "m", write_meta_graph=False))
    assert {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()} == values


def test_saving_and_restoring_copy_no_value():
    variable = tf.Variable(tf.random_uniform([1_000_000]))
    saver, session = tf.train.Saver(), started()
    tracemalloc.start()
    try:
        saver.save(session, "m")
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
        saver.restore(session, "m")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert session.run(variable).std() > 0.2


def test_training_in_another_thread_does_not_change_what_is_being_saved(monkeypatch):
    variable = tf.Variable(tf.zeros([1000, 100]), name="v")
    updates = [tf.scatter_add(variable, [0], tf.ones([1, 100])).op, variable.assign_add(tf.ones([1000, 100])).op]
    saver, session = tf.train.Saver(), started()
    train = lambda *_: [session.run(update) for update in updates * 20]  # noqa: E731
    train()
    monkeypatch.setattr(os, "mkdir", train)  # after the values are taken, and before they are written
    assert tf.train.load_variable(saver.save(session, "m"), "v")[:2, 0].tolist() == [40, 20]
    assert session.run(variable)[:2, 0].tolist() == [80, 40]


@pytest.mark.parametrize("open_reader", [tf.train.NewCheckpointReader, lambda prefix: CheckpointReader(prefix, True)])
def test_a_reader_keeps_its_values_through_a_later_save(open_reader):
    reader = open_reader(saved(v=[1]))
    saved(v=[2])
    reader.get_tensor("v")[0] = 5
    assert reader.get_tensor(b"v") == [1]


def test_asking_for_v1_warns_and_the_script_goes_on():
    tf.Variable(3, name="v")
    with pytest.warns(UserWarning, match="writes V2"):
        saver = tf.train.Saver(write_version=tf.train.SaverDef.V1)
    assert tf.train.load_variable(saver.save(started(), "m"), "v") == 3


def test_steps_and_max_to_keep():
    step = tf.Variable(7)
    saver, session = tf.train.Saver(max_to_keep=2), started()
    prefixes = [saver.save(session, "run/m", each) for each in (0, np.int64(3), step, 3)]
    assert prefixes == ["run/m-0", "run/m-3", "run/m-7", "run/m-3"]
    assert saver.last_checkpoints == ["run/m-7", "run/m-3"]
    kept = [f"m-{number}.{suffix}" for number in (3, 7) for suffix in ("data-00000-of-00001", "index", "meta")]
    assert sorted(os.listdir("run")) == ["checkpoint", *kept]
    assert Path("run/checkpoint").read_bytes() == (
        b'model_checkpoint_path: "m-3"\nall_model_checkpoint_paths: "m-7"\nall_model_checkpoint_paths: "m-3"\n'
    )
    state = tf.train.get_checkpoint_state("run")
    assert state.all_model_checkpoint_paths == [os.path.join("run", "m-7"), os.path.join("run", "m-3")]
    assert tf.train.Saver(pad_step_number=True).save(session, Path("m"), 3) == "m-00000003"


@pytest.mark.parametrize(
    ("options", "remembered"),
    [({"max_to_keep": None}, 0), ({"max_to_keep": 0}, 0), ({"max_to_keep": 1, "keep_checkpoint_every_n_hours": -1}, 1)],
)
def test_ways_to_keep_every_checkpoint(options, remembered):
    tf.Variable(1)
    saver, session = tf.train.Saver(**options), started()
    assert all(map(tf.train.checkpoint_exists, [saver.save(session, "m", step) for step in range(7)]))
    assert len(saver.last_checkpoints) == remembered
    assert len(tf.train.get_checkpoint_state(".").all_model_checkpoint_paths) == 1


def test_only_this_savers_old_checkpoints_are_deleted(monkeypatch):
    earlier = saved("m-0", v=1)
    Path("m.npz").write_text("the user's own")
    tf.Variable(1, name="v")
    saver, session = tf.train.Saver(max_to_keep=1), started()
    for spelling in ("m", "./m", os.path.abspath("m"), "m"):
        assert tf.train.load_variable(saver.save(session, spelling), "v") == 1
    assert tf.train.checkpoint_exists(earlier)
    namesake = os.path.abspath(saved("other/m", v=2))
    monkeypatch.chdir("other")
    saver.save(session, "n")
    assert tf.train.checkpoint_exists(namesake)
    assert not tf.train.checkpoint_exists("../m")
    assert Path("../m.npz").read_text() == "the user's own"


def test_recovered_checkpoints_are_deleted_in_turn():
    earlier = saved("m-0", v=1)
    tf.Variable(1)
    saver = tf.train.Saver(max_to_keep=1)
    saver.recover_last_checkpoints([earlier, "gone"])
    assert saver.last_checkpoints == [earlier]
    saver.save(started(), "m", 1)
    assert not tf.train.checkpoint_exists(earlier)


def test_write_state_and_latest_filename():
    tf.Variable(1)
    saver, session = tf.train.Saver(), started()
    saver.save(session, "a", write_state=False, write_meta_graph=False)
    assert sorted(os.listdir()) == ["a.data-00000-of-00001", "a.index"]
    saver.save(session, "b", latest_filename="best")
    assert tf.train.latest_checkpoint("") is None
    assert tf.train.latest_checkpoint("", "best") == "b"


@pytest.mark.parametrize("absolute", [False, True])
def test_a_copied_or_moved_folder_restores_its_own_values(absolute):
    prefix = os.path.abspath("run/m") if absolute else "run/m"
    saved(prefix, v=1)
    shutil.move("run", "moved")
    saved(prefix, v=2)
    assert tf.train.load_variable("moved", "v") == 1


@pytest.mark.parametrize(
    "name",
    [on_disk("it's é 模型"), "a[0]", "#x: y", ""]
    + (['say "hi"', "two\nlines\r", "back\\slash\\101\\303"] if os.name == "posix" else [])
    + ([os.fsdecode(b"latin \xe9")] if sys.platform == "linux" else []),
)
def test_any_path_comes_through_the_checkpoint_file(name):
    folder = f"run{name}"
    prefix = saved(os.path.join(folder, name), v=3)
    assert tf.train.latest_checkpoint(folder) == prefix
    assert tf.train.checkpoint_exists(prefix)
    assert tf.train.load_variable(folder, "v") == 3
    assert Path(folder, "checkpoint").read_bytes().isascii()


@pytest.mark.parametrize(
    "text",
    [
        'model_checkpoint_path: "\\303\\251"\nall_model_checkpoint_timestamps: 1.5e9\n',
        '\ufeffmodel_checkpoint_path: "é"\r\n\r\n',
        "# the best so far\n  model_checkpoint_path : 'é'  # was \"b\"",
    ],
)
def test_an_edited_checkpoint_file(text):
    saved(on_disk("é"), v=1)
    Path("checkpoint").write_bytes(text.encode())
    assert tf.train.latest_checkpoint("") == on_disk("é")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "no model_checkpoint_path"), (b"\n\xff\0", "2:1"), (b'model_checkpoint_path: "a\\x"', "1:24")],
)
def test_a_senseless_checkpoint_file_is_not_mistaken_for_none(content, cause):
    Path("checkpoint").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        tf.train.latest_checkpoint(".")


@pytest.mark.parametrize("place", ["/home/a/run/", "C:\\\\Users\\\\a\\\\", "./logs/run/", "run/", "../", "{here}/"])
def test_paths_from_elsewhere_mean_the_checkpoints_beside_the_file(place):
    place = place.format(here=Path.cwd().as_posix())
    saved("m-1", v=0), saved("m-2", v=0)  # the originals, of which the folder is a copy
    saved("run/m-2", v=2)
    every = "".join(f'all_model_checkpoint_paths: "{place}m-{step}"\n' for step in (1, 2))
    Path("run/checkpoint").write_text(f'model_checkpoint_path: "{place}m-2"\n{every}')
    assert tf.train.load_variable("run", "v") == 2
    paths = tf.train.get_checkpoint_state("run").all_model_checkpoint_paths
    assert paths == [os.path.join("run", "m-1"), os.path.join("run", "m-2")]  # so recovering them spares the originals


@pytest.mark.parametrize(("path", "value"), [("best/m", 2), ("../other/n", 3)])
def test_the_checkpoint_file_may_point_to_another_folder(path, value):
    saved("run/m", v=1), saved("run/best/m", v=2), saved("other/n", v=3)
    Path("run/checkpoint").write_text(f'model_checkpoint_path: "{path}"')
    assert tf.train.load_variable("run", "v") == value


def test_finding_checkpoints():
    assert tf.train.get_checkpoint_state("run") is None
    assert not tf.train.checkpoint_exists("run/model")
    saved(v=1)
    assert tf.train.checkpoint_exists("run/mod*")
    for path in Path("run").glob("model.*"):
        path.unlink()
    with pytest.warns(UserWarning, match="files are gone"):
        assert tf.train.latest_checkpoint("run") is None


@pytest.mark.parametrize(
    ("name", "value", "error", "cause"),
    [
        ("c", [0.0, 0.0], "NotFoundError", "Key c not found.*holds a, b"),
        ("b", [0.0], "InvalidArgumentError", r"b:0.*\(1,\).*\(2,\)"),
        ("b", [0, 0], "InvalidArgumentError", "int32.*float32"),
    ],
)
def test_a_failed_restore_says_why_and_changes_nothing(name, value, error, cause):
    prefix = saved(a=1.0, b=[2.0, 3.0])
    a, _ = tf.Variable(0.0, name="a"), tf.Variable(value, name=name)
    session = started()
    with pytest.raises(getattr(tf.errors, error), match=cause):
        tf.train.Saver().restore(session, prefix)
    assert session.run(a) == 0


@pytest.mark.parametrize(
    ("path", "error", "cause"),
    [
        (None, ValueError, "None"),
        ("run/modle", ValueError, "has: model"),
        ("run/model.index", tf.errors.NotFoundError, "without a file ending"),
        ("nowhere/model", tf.errors.NotFoundError, "no folder"),
        ("run", tf.errors.DataLossError, "latest_checkpoint"),
    ],
)
def test_restoring_what_is_not_a_checkpoint(path, error, cause):
    saved(v=1.0)
    tf.Variable(0.0, name="v")
    with pytest.raises(error, match=cause):
        tf.train.Saver().restore(tf.Session(), path)


def test_reshape():
    prefix = saved(v=[1, 2, 3, 4])
    v, session = tf.Variable([[0, 0], [0, 0]], name="v"), tf.Session()
    tf.train.Saver(reshape=True).restore(session, prefix)
    assert session.run(v).tolist() == [[1, 2], [3, 4]]


def test_mistakes_in_making_a_saver_or_saving():
    with pytest.raises(ValueError, match="No variables"):
        tf.train.Saver()
    assert tf.train.Saver(allow_empty=True).save(tf.Session(), "m") is None
    deferred = tf.train.Saver(defer_build=True)
    v = tf.Variable(1, name="v")
    for var_list, error in [(v, TypeError), ([v + 1], TypeError), ({1: v}, TypeError), ([v, v], ValueError)]:
        with pytest.raises(error):
            tf.train.Saver(var_list)
    with pytest.raises(RuntimeError, match="build"):
        deferred.save(started(), "m")
    deferred.build()
    with pytest.raises(tf.errors.FailedPreconditionError):
        deferred.save(tf.Session(), "m")
    with pytest.raises(TypeError, match="Session"):
        deferred.save("m", started())
    for path, cause in [("a/b/m", "Parent directory"), ("checkpoint", "collides")]:
        with pytest.raises(ValueError, match=cause):
            deferred.save(started(), path)
    assert os.listdir() == []


@pytest.mark.parametrize(("options", "nodes"), [({}, 13), ({"sharded": True}, 22), ({"reshape": True}, 17)])
def test_a_saver_counts_as_the_nodes_that_tensorflow_builds(options, nodes):
    def draw(between):
        tf.reset_default_graph()
        tf.set_random_seed(1)
        tf.Variable(1.0), tf.Variable([1, 2])
        between()
        return tf.Session().run(tf.random_uniform([]))

    assert draw(lambda: tf.train.Saver(**options)) == draw(lambda: [tf.no_op() for _ in range(nodes)])


def test_format_1_still_opens():
    reader = tf.train.load_checkpoint(DATA / "checkpoint_v1")
    assert reader.get_variable_to_shape_map() == {"layer/weights": [2, 3], "step": [], "words": [3]}
    assert reader.get_variable_to_dtype_map() == {"layer/weights": tf.float32, "step": tf.int64, "words": tf.string}
    assert reader.get_tensor("layer/weights").tolist() == [[0, 1, 2], [3, 4, 5]]
    assert reader.get_tensor("words").tolist() == [b"caf\xc3\xa9", b"", b"\0"]
    assert reader.get_tensor("step") == 100
    assert reader.debug_string() == b"layer/weights (DT_FLOAT) [2,3]\nstep (DT_INT64) []\nwords (DT_STRING) [3]\n"
    assert tf.train.list_variables(DATA / "checkpoint_v1") == [("layer/weights", [2, 3]), ("step", []), ("words", [3])]
    assert not reader.has_tensor("bias")
    with pytest.raises(tf.errors.NotFoundError):
        reader.get_tensor("bias")
