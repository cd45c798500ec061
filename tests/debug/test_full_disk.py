"""The debugger goes on when it cannot write its listing."""

import errno
import linecache
from pathlib import Path

import minigraph as tf
from minigraph import debug
from minigraph.debug.stepper import stops


def test_the_debugger_shows_its_source_on_a_full_disk(monkeypatch, capsys, tmp_path):
    def full(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    def note_next_line(self, report, frame):
        shown.append("".join(linecache.getlines(frame.f_code.co_filename)))

    shown = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(Path, "write_text", full)
    monkeypatch.setattr(stops.stepping, "_stop", note_next_line)
    x = tf.placeholder(tf.float32)
    with debug.stepping(at="Square"):
        assert tf.Session().run(tf.square(x), {x: 3}) == 9
    assert "x ** 2" in shown[0]
    assert "No space left" in capsys.readouterr().err
