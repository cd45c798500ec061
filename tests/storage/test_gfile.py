"""tf.gfile. Expected values and exception types are those of TensorFlow 1.15.5."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import minigraph as tf
from minigraph import gfile

TEXT = "é1\r\ntwo\n\nlast"


@pytest.fixture(autouse=True)
def some_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("d/e")
    for name in ("a", "d/x.txt", "d/.h.txt", "d/e/y.txt"):
        Path(name).write_bytes(TEXT.encode())


def test_reading_counts_bytes_and_lines_lose_carriage_returns():
    with tf.gfile.GFile("a") as file:
        assert (file.size(), file.readline(), file.tell(), file.read(2)) == (14, "é1\n", 5, "tw")
        assert (file.readlines(), file.read()) == (["o\n", "\n", "last"], "")
        file.seek(-2, 2)
        assert file.read() == "st"
    assert file.read() == TEXT  # it opens again
    assert list(gfile.FastGFile(b"a", "rb")) == ["é1\n".encode(), b"two\n", b"\n", b"last"]


@pytest.mark.parametrize(("mode", "kept"), [("w", ""), ("wb", ""), ("r+", ""), ("w+", ""), ("a", TEXT), ("a+", TEXT)])
def test_the_first_write_empties_the_file_unless_it_appends(mode, kept):
    gfile.Open("a", mode).close()
    assert gfile.Stat("a").length == 14
    with gfile.Open("a", mode) as file:
        file.write("é")
        file.write(b"\n")
        file.flush()
        assert file.size() == len(kept.encode()) + 3
    assert Path("a").read_bytes().decode() == kept + "é\n"


def test_folders():
    gfile.MakeDirs("p/q"), gfile.MakeDirs("p/q"), gfile.MakeDirs(""), gfile.MkDir("p"), gfile.MkDir("p/r")
    assert sorted(gfile.ListDirectory("p")) == ["q", "r"]
    assert gfile.IsDirectory("p") and gfile.Stat("p").is_directory and not gfile.IsDirectory("a")
    assert [Path(top) for top, _, _ in gfile.Walk("d", in_order=False)] == [Path("d/e"), Path("d")]
    gfile.DeleteRecursively("p")
    assert not gfile.Exists("p")


def test_glob():
    found = gfile.Glob(["d/*.txt", "d/*/[^x].tx?", "missing"])
    assert list(map(Path, found)) == [Path("d/.h.txt"), Path("d/x.txt"), Path("d/e/y.txt")]
    assert gfile.Glob("a*") == [os.path.join(".", "a")]


def test_copy_rename_and_remove():
    gfile.Copy("a", "b")
    gfile.Rename("b", "a", overwrite=True)
    assert gfile.GFile("a").read() == TEXT
    gfile.Remove("a")
    assert os.listdir() == ["d"]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: gfile.GFile("missing").read(), "NotFound"),
        (lambda: gfile.GFile("missing/x", "w").write("x"), "NotFound"),
        (lambda: gfile.GFile("a", "rt"), "InvalidArgument"),
        (lambda: gfile.GFile("a").write("x"), "PermissionDenied"),
        (lambda: gfile.GFile("a", "w").read(), "PermissionDenied"),
        (lambda: gfile.GFile("a").seek(-1), "InvalidArgument"),
        (lambda: gfile.GFile("a").seek(100), "OutOfRange"),
        (lambda: gfile.MkDir("p/q"), "NotFound"),
        (lambda: gfile.ListDirectory("a"), "NotFound"),
        (lambda: gfile.Glob("missing/*"), "NotFound"),
        (lambda: gfile.Stat("missing"), "NotFound"),
        (lambda: gfile.Remove("missing"), "NotFound"),
        (lambda: gfile.DeleteRecursively("missing"), "NotFound"),
        (lambda: gfile.Copy("a", "d/x.txt"), "AlreadyExists"),
        (lambda: gfile.Copy("d", "p"), "InvalidArgument"),
        (lambda: gfile.Rename("a", "d/x.txt"), "AlreadyExists"),
        (lambda: gfile.Exists("scheme://x/y"), "Unimplemented"),
    ],
)
def test_errors_are_tensorflows(call, error):
    with pytest.raises(getattr(tf.errors, f"{error}Error")):
        call()


def test_the_alias_has_tensorflows_deep_path():
    Path("script.py").write_text("from tensorflow.python.platform import gfile\nprint(gfile.Exists('a'))")
    assert subprocess.check_output([sys.executable, "-m", "minigraph", "run", "script.py"], text=True) == "True\n"
