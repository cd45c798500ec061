"""A session that initialises or restores the variables, starts the queue runners, and calls hooks around each run."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Self

from minigraph import summary
from minigraph.core.graph import errors
from minigraph.core.graph.collections import GraphKeys
from minigraph.core.graph.scopes import get_default_graph
from minigraph.core.run.session import Session
from minigraph.core.variable import global_variables_initializer
from minigraph.data.queues.coordinator import Coordinator
from minigraph.data.queues.runners import start_queue_runners
from minigraph.ops.helpers.composing import refuse
from minigraph.storage.checkpoint.saver import Saver, get_checkpoint_state
from minigraph.train.hooks import (
    CheckpointSaverHook,
    SessionRunArgs,
    SessionRunContext,
    SessionRunHook,
    SessionRunValues,
    StepCounterHook,
    SummarySaverHook,
)
from minigraph.variables.collections import local_variables_initializer

_DEFAULT: Any = object()  # since None means never


@dataclass
class Scaffold:
    """The ops that set a model up and save it. Those that are not given are built."""

    init_op: Any = None
    init_feed_dict: Any = None
    init_fn: Callable[["Scaffold", Session], object] | None = None
    ready_op: None = None
    ready_for_local_init_op: None = None
    local_init_op: Any = None
    summary_op: Any = None
    saver: Any = None
    copy_from_scaffold: None = None

    def finalize(self) -> Self:
        unused = ("ready_op", "ready_for_local_init_op", "copy_from_scaffold")
        refuse("Scaffold", **{key: getattr(self, key) for key in unused})
        graph = get_default_graph()
        parts: list[tuple[str, str, Callable[[], Any]]] = [
            ("init_op", "init_op", global_variables_initializer),
            ("local_init_op", "local_init_op", local_variables_initializer),
            ("summary_op", "summary_op", summary.merge_all),
            ("saver", GraphKeys.SAVERS, lambda: Saver(allow_empty=True)),
        ]
        for part, key, default in parts:
            if getattr(self, part) is None:
                if not graph.get_collection(key) and (built := default()) is not None:
                    graph.add_to_collection(key, built)
                setattr(self, part, next(iter(graph.get_collection(key)), None))
        graph.finalize()
        return self


@dataclass
class ChiefSessionCreator:
    scaffold: Scaffold | None = None
    master: str = ""
    config: Any = None
    checkpoint_dir: Any = None
    checkpoint_filename_with_path: Any = None

    def create_session(self) -> Session:
        """Restored if there is a checkpoint, and otherwise initialised."""
        scaffold, sess = (self.scaffold or Scaffold()).finalize(), Session(self.master, config=self.config)
        if self.checkpoint_filename_with_path:
            scaffold.saver.restore(sess, self.checkpoint_filename_with_path)
        elif self.checkpoint_dir and (state := get_checkpoint_state(self.checkpoint_dir)):
            scaffold.saver.restore(sess, state.model_checkpoint_path)
            scaffold.saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        else:
            sess.run(scaffold.init_op, scaffold.init_feed_dict)
            if scaffold.init_fn:
                scaffold.init_fn(scaffold, sess)
        sess.run(scaffold.local_init_op)
        return sess


class MonitoredSession:
    """Run it in a `with` block until `should_stop()`. The end of the input ends the block quietly."""

    def __init__(
        self,
        session_creator: ChiefSessionCreator | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        stop_grace_period_secs: float = 120,
    ) -> None:
        self.graph, self._hooks = get_default_graph(), list(hooks or ())
        self._coord, self._stopping = Coordinator(clean_stop_exception_types=()), False
        with ExitStack() as closing:  # last in, first out
            closing.callback(setattr, self.graph, "finalized", self.graph.finalized)
            closing.callback(setattr, self, "_stopping", True)
            for hook in self._hooks:
                hook.begin()
            self._sess = (session_creator or ChiefSessionCreator()).create_session()
            closing.callback(self._sess.close)
            closing.callback(self._coord.join, None, stop_grace_period_secs, ignore_live_threads=True)
            closing.callback(self._coord.request_stop)
            start_queue_runners(self._sess, self._coord)
            for hook in self._hooks:
                hook.after_create_session(self._sess, self._coord)
            self._closing = closing.pop_all()

    def should_stop(self) -> bool:
        return self._stopping or self._coord.should_stop()

    def run(
        self, fetches: Any, feed_dict: Mapping[Any, Any] | None = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        """One run of the fetches, together with whatever the hooks ask for."""
        self._coord.raise_requested_exception()
        if self.should_stop():
            raise RuntimeError("Run called even after should_stop requested.")
        context = SessionRunContext(SessionRunArgs(fetches, feed_dict), self._sess)
        extras, feeds = {}, dict(feed_dict or {})
        for place, hook in enumerate(self._hooks):
            if request := hook.before_run(context):
                if request.fetches is not None:
                    extras[place] = request.fetches
                if twice := feeds.keys() & (request.feed_dict or {}):
                    raise RuntimeError(f"Same tensor is fed by a SessionRunHook and by another or the user: {twice}")
                feeds.update(request.feed_dict or {})
                options = options or request.options
        try:
            results, found = self._sess.run([fetches, extras], feeds, options, run_metadata)
        except errors.OutOfRangeError:
            self._coord.raise_requested_exception()  # the input did not end: it failed
            raise
        for place, hook in enumerate(self._hooks):
            hook.after_run(context, SessionRunValues(found.get(place), options, run_metadata))
        self._stopping = context.stop_requested
        return results

    def close(self) -> None:
        self.__exit__(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> bool:
        is_clean = kind in (None, errors.OutOfRangeError, StopIteration)
        hooks, self._hooks = self._hooks, []
        with self._closing:
            for hook in hooks if is_clean else ():
                hook.end(self._sess)
        return is_clean


def MonitoredTrainingSession(
    master: str = "",
    is_chief: bool = True,
    checkpoint_dir: Any = None,
    scaffold: Scaffold | None = None,
    hooks: Iterable[SessionRunHook] | None = None,
    chief_only_hooks: Iterable[SessionRunHook] | None = None,
    save_checkpoint_secs: float | None = _DEFAULT,
    save_summaries_steps: int | None = _DEFAULT,
    save_summaries_secs: float | None = _DEFAULT,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: int | None = _DEFAULT,
    summary_dir: Any = None,
) -> MonitoredSession:
    """A monitored session that resumes from `checkpoint_dir`, and writes checkpoints and summaries there."""
    if not is_chief:
        raise NotImplementedError("minigraph does not have clusters, so its one session is the chief.")
    scaffold, ours = scaffold or Scaffold(), list(chief_only_hooks or ())
    if folder := summary_dir or checkpoint_dir:
        if log_step_count_steps:
            ours.append(StepCounterHook(log_step_count_steps, output_dir=folder))
        steps, seconds = _how_often(save_summaries_steps, save_summaries_secs, (100, None))
        if steps or seconds:
            ours.append(SummarySaverHook(steps, seconds, folder, scaffold=scaffold))
    steps, seconds = _how_often(save_checkpoint_steps, save_checkpoint_secs, (None, 600))
    if checkpoint_dir and (steps or seconds):
        ours.append(CheckpointSaverHook(checkpoint_dir, seconds, steps, scaffold=scaffold))
    creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(creator, [*ours, *(hooks or ())], stop_grace_period_secs)


def _how_often(steps: Any, seconds: Any, default: tuple[Any, Any]) -> tuple[Any, ...]:
    if steps is seconds is _DEFAULT:
        return default
    return tuple(None if given is _DEFAULT else given for given in (steps, seconds))
