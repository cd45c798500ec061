"""Making a plan faster, with the same results and the ops' own kernels. You can skip this folder when reading."""

from minigraph.core.graph import hooks
from minigraph.fast.collector import collector_paused
from minigraph.fast.program import program_for
from minigraph.ops.effects.writes import Changes

hooks.speed_up = program_for
hooks.bulk_work = collector_paused
hooks.changes_in_place = lambda variable: variable in variable.graph.extra(Changes).of_rows  # see rows.py
