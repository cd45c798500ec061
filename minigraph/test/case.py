"""tf.test.TestCase: unittest's, with a fresh graph for each test, sessions, and comparisons of arrays."""

import random
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from minigraph.core.graph import nest
from minigraph.core.graph.context import get_default_session
from minigraph.core.graph.errors import OpError
from minigraph.core.graph.graph import Graph, Operand
from minigraph.core.graph.scopes import get_default_graph, reset_default_graph
from minigraph.core.run.session import Session

main = unittest.main
_SEED = 87654321


class TestCase(unittest.TestCase):
    _session: Session | None = None

    def setUp(self) -> None:
        reset_default_graph()
        get_default_graph().seed = _SEED
        random.seed(_SEED)
        np.random.seed(_SEED)

    @cached_property
    def _folder(self) -> str:
        return self.enterContext(tempfile.TemporaryDirectory())

    def get_temp_dir(self) -> str:
        return self._folder

    def session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Session:
        return Session(graph=graph, config=config)

    @contextmanager
    def cached_session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Session]:
        """One session for the whole test."""
        if self._session is None or self._session.graph is not (graph or get_default_graph()):
            self._session = self.session(graph, config)
            self.addCleanup(self._session.close)
        with self._session.graph.as_default(), self._session.as_default():
            yield self._session

    def test_session(self, *args: Any, **options: Any) -> AbstractContextManager[Session]:
        if self.id().endswith(".test_session"):  # its name makes it look like a test
            self.skipTest("Not a test.")
        return self.cached_session(*args, **options)

    def evaluate(self, tensors: Any) -> Any:
        if session := get_default_session():
            return session.run(tensors)
        with self.cached_session() as session:
            return session.run(tensors)

    def _values(self, x: Any) -> Any:
        return nest.pack(x, [self.evaluate(leaf) if isinstance(leaf, Operand) else leaf for leaf in nest.flatten(x)])

    def _arrays(self, a: Any, b: Any, msg: Any) -> Iterator[tuple[Any, Any]]:
        """The pairs of arrays to compare. NumPy would broadcast, so the shapes are checked here."""
        a, b = self._values(a), self._values(b)
        if isinstance(a, dict) and isinstance(b, dict):
            self.assertCountEqual(a, b, msg)
            a, b = [a[key] for key in a], [b[key] for key in a]
        try:
            a, b = np.asarray(a), np.asarray(b)
        except ValueError:  # lists of arrays of several shapes
            self.assertEqual(len(a), len(b), msg)
            for pair in zip(a, b):
                yield from self._arrays(*pair, msg)
        else:
            self.assertEqual(a.shape, b.shape, f"The shapes differ. {msg or ''}")
            yield a, b

    def assertAllClose(self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: Any = None) -> None:
        for first, second in self._arrays(a, b, msg):
            np.testing.assert_allclose(first, second, rtol, atol, err_msg=msg or "")

    def assertAllEqual(self, a: Any, b: Any, msg: Any = None) -> None:
        for first, second in self._arrays(a, b, msg):
            np.testing.assert_array_equal(first, second, msg or "")

    def assertNotAllClose(self, a: Any, b: Any, **kwargs: Any) -> None:
        self.assertRaises(AssertionError, self.assertAllClose, a, b, **kwargs)

    def assertNear(self, f1: float, f2: float, err: float, msg: Any = None) -> None:
        self.assertAllClose(f1, f2, 0, err, msg)

    def assertArrayNear(self, farray1: Any, farray2: Any, err: float, msg: Any = None) -> None:
        self.assertAllClose(farray1, farray2, 0, err, msg)

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        self.assertGreater(np.min(self._values(a)), comparison_target)

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        self.assertLess(np.max(self._values(a)), comparison_target)

    def assertShapeEqual(self, np_array: Any, tf_tensor: Any, msg: Any = None) -> None:
        self.assertEqual(list(np_array.shape), tf_tensor.shape.as_list(), msg)

    def assertRaisesOpError(self, expected_err_re_or_predicate: Any) -> Any:
        return self.assertRaisesRegex(OpError, expected_err_re_or_predicate)
