"""What an op says about itself agrees with its kernel."""

import inspect

from minigraph.ops.helpers.traits import traits_of
from tests.random_graphs.registry import OPS


def test_a_kernel_has_out_just_if_its_op_says_so():
    functions = [definition for definition in OPS.values() if inspect.isfunction(definition.kernel)]
    have = {op.type for op in functions if "out" in inspect.signature(op.kernel).parameters}
    assert have == {op.type for op in functions if traits_of(op).takes_out}
    assert "Relu" in have
