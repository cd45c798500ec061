"""Running a graph: plan what is needed, then run the plan."""
