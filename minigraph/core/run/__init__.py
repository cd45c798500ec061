"""Running a graph: a session plans each combination of fetches and feeds once, and then walks the plan."""
