"""Pausing Python's cycle collector."""

import gc

from minigraph.fast.collector import collector_paused


def test_pausing_the_collector_does_not_undo_another_threads_resume(monkeypatch):
    def resumed_just_after_the_question():
        gc.enable()
        return False

    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", resumed_just_after_the_question)
        with collector_paused():
            pass
    enabled = gc.isenabled()
    gc.enable()
    assert enabled
