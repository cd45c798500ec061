"""Passes that make a plan faster and leave its results the same."""

from minigraph.graph.dims import Dims
from minigraph.runtime.plan import Plan


def speed_up(plan: Plan, shapes: tuple[Dims, ...] | None) -> Plan:
    return plan
