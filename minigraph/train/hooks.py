"""Hooks: what a monitored session does around each run."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from minigraph import logging
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.scopes import get_default_graph
from minigraph.core.ops.rules import require
from minigraph.core.run.session import Session
from minigraph.ops.helpers.composing import refuse
from minigraph.storage.events import FileWriter
from minigraph.storage.graphdef.graph_files import write_graph
from minigraph.storage.protos import SessionLog, Summary
from minigraph.variables.global_step import get_global_step, global_step


class SessionRunArgs(NamedTuple):
    """What a hook wants added to a run."""

    fetches: Any
    feed_dict: Any = None
    options: Any = None


class SessionRunValues(NamedTuple):
    results: Any
    options: Any
    run_metadata: Any


@dataclass
class SessionRunContext:
    original_args: SessionRunArgs
    session: Session
    stop_requested: bool = field(default=False, init=False)

    def request_stop(self) -> None:
        self.stop_requested = True


class SessionRunHook:
    """Subclass this, and override what you need."""

    def begin(self) -> None:
        """The last chance to add ops."""

    def after_create_session(self, session: Session, coord: Any) -> None:
        """The variables have their values."""

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """What to add to the run, if anything."""
        return None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        """`run_values.results` holds what `before_run` asked for."""

    def end(self, session: Session) -> None:
        """Not called if the loop ended with an error, other than running out of input."""


class _Timer:
    def __init__(self, steps: int | None, seconds: float | None) -> None:
        require((steps is None) != (seconds is None), "Say how often either in steps or in seconds, and not in both.")
        self.steps, self.seconds = steps, seconds
        self.last_step: int | None = None
        self.last_time = 0.0

    def is_due(self, step: int) -> bool:
        if self.last_step is None or step == self.last_step:
            return self.last_step is None
        if self.steps is None:
            return time.monotonic() >= self.last_time + (self.seconds or 0)
        return step >= self.last_step + self.steps

    def mark(self, step: int) -> None:
        self.last_step, self.last_time = step, time.monotonic()


class _Writers(dict[str, FileWriter]):
    """A graph's hooks share one event file for each folder."""

    def __missing__(self, folder: str) -> FileWriter:
        return self.setdefault(folder, FileWriter(folder, get_default_graph()))


class _StepHook(SessionRunHook):
    """One that goes by the global step, and may write events."""

    _folder: Any = None
    _writer: Any = None

    def begin(self) -> None:
        self._step = get_global_step()
        if self._step is None:
            raise RuntimeError(
                f"Global step should be created to use {type(self).__name__}. "
                "Call tf.train.get_or_create_global_step(), and pass that to minimize."
            )
        if self._folder:
            self._writer = get_default_graph().extra(_Writers)[os.fspath(self._folder)]


class StopAtStepHook(_StepHook):
    """Stops when the global step reaches `last_step`, or has gone up by `num_steps`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        require((num_steps is None) != (last_step is None), "Exactly one of num_steps and last_step must be given.")
        self._num_steps = num_steps or 0
        self._last_step: Any = last_step

    def after_create_session(self, session: Session, coord: Any) -> None:
        if self._last_step is None:
            self._last_step = global_step(session, self._step) + self._num_steps

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if global_step(run_context.session, self._step) >= self._last_step:
            run_context.request_stop()


class CheckpointSaverHook(_StepHook):
    """Saves at the start, every so often, and at the end."""

    def __init__(
        self,
        checkpoint_dir: Any,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
        listeners: None = None,
    ) -> None:
        refuse("CheckpointSaverHook", listeners=listeners or None)
        self._folder, self._path = checkpoint_dir, os.path.join(checkpoint_dir, checkpoint_basename)
        self._timer, self._saver, self._scaffold = _Timer(save_steps, save_secs), saver, scaffold

    def after_create_session(self, session: Session, coord: Any) -> None:
        if not self._saver:
            self._saver = self._scaffold.saver if self._scaffold else session.graph.get_collection(GraphKeys.SAVERS)[0]
        write_graph(session.graph.as_graph_def(add_shapes=True), self._folder, "graph.pbtxt")
        self._save(session, global_step(session, self._step))

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._timer.is_due(step := global_step(run_context.session, self._step)):
            self._save(run_context.session, step)

    def end(self, session: Session) -> None:
        if (step := global_step(session, self._step)) != self._timer.last_step:
            self._save(session, step)

    def _save(self, session: Session, step: int) -> None:
        logging.info("Saving checkpoints for %d into %s.", step, self._path)
        self._saver.save(session, self._path, step)
        self._writer.add_session_log(SessionLog(status=SessionLog.CHECKPOINT, checkpoint_path=self._path), step)
        self._timer.mark(step)


class SummarySaverHook(_StepHook):
    """Adds the summaries to the first run and to one every so often, and writes them."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
        scaffold: Any = None,
        summary_op: Any = None,
    ) -> None:
        require((scaffold is None) != (summary_op is None), "Exactly one of scaffold or summary_op must be provided.")
        self._folder, self._writer = None if summary_writer else output_dir, summary_writer
        self._timer, self._scaffold, self._summary = _Timer(save_steps, save_secs), scaffold, summary_op
        self._next_step = 0

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        summary = self._scaffold.summary_op if self._scaffold else self._summary
        if summary is None or not self._timer.is_due(self._next_step):
            return None
        return SessionRunArgs(summary if isinstance(summary, list) else [summary])

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = global_step(run_context.session, self._step)
        if self._writer and not self._next_step:  # this hides what a run that crashed wrote after its last checkpoint
            self._writer.add_session_log(SessionLog(status=SessionLog.START), step)
        if self._writer and run_values.results:
            self._timer.mark(step)
            for summary in run_values.results:
                self._writer.add_summary(summary, step)
        self._next_step = step + 1


class StepCounterHook(_StepHook):
    """Logs and writes the steps per second."""

    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
    ) -> None:
        self._folder, self._writer = None if summary_writer else output_dir, summary_writer
        self._timer = _Timer(every_n_steps, every_n_secs)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        timer, step = self._timer, global_step(run_context.session, self._step)
        if timer.is_due(step):
            if timer.last_step is not None and (seconds := time.monotonic() - timer.last_time):
                tag, rate = f"{self._step.op.name}/sec", (step - timer.last_step) / seconds
                logging.info("%s: %g", tag, rate)
                if self._writer:
                    self._writer.add_summary(Summary(value=[{"tag": tag, "simple_value": rate}]), step)
            timer.mark(step)


class LoggingTensorHook(SessionRunHook):
    """Logs some tensors, at the level INFO."""

    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Callable[[dict[Any, Any]], str] | None = None,
    ) -> None:
        self._tensors = dict(sorted(tensors.items()) if isinstance(tensors, Mapping) else zip(tensors, tensors))
        only_at_end = at_end and every_n_iter is None and every_n_secs is None
        self._timer = None if only_at_end else _Timer(every_n_iter, every_n_secs)
        self._at_end, self._formatter, self._runs = at_end, formatter, 0

    def begin(self) -> None:
        found = {tag: get_default_graph().as_graph_element(each) for tag, each in self._tensors.items()}
        self._tensors = {tag: getattr(each, "outputs", [each])[0] for tag, each in found.items()}

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        return SessionRunArgs(self._tensors) if self._timer and self._timer.is_due(self._runs) else None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._timer and run_values.results:
            self._timer.mark(self._runs)
            self._log(run_values.results)
        self._runs += 1

    def end(self, session: Session) -> None:
        if self._at_end:
            self._log(session.run(self._tensors))

    def _log(self, values: dict[Any, Any]) -> None:
        plain = ", ".join(f"{tag} = {value!s}" for tag, value in values.items())
        logging.info("%s", self._formatter(values) if self._formatter else plain)


class NanLossDuringTrainingError(RuntimeError):
    pass


class NanTensorHook(SessionRunHook):
    """Fails, or else just stops, when the loss is nan."""

    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._loss, self._fails = loss_tensor, fail_on_nan_loss

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._loss)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if np.isnan(run_values.results).any():
            if self._fails:
                raise NanLossDuringTrainingError("NaN loss during training.")
            logging.warning("Model diverged with loss = NaN.")
            run_context.request_stop()
