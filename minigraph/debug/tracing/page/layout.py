"""Where the page's nodes, edges and scopes go. Graphviz is given only sizes and the names of scopes."""

import json
from collections.abc import Sequence
from typing import Any

from minigraph.debug.pictures.graphviz import add_boxes, new_graph, too_long

_LETTER = 8.5  # the width of a letter in a node, as page.css sets it
_INCH = 72

Json = dict[str, Any]
Edges = Sequence[tuple[int, int]]


def laid_out(nodes: Sequence[Json], edges: Edges, height: int = 78, gap: float = 0.5) -> Json:
    """Each node has a "scope", and the number of "letters" across it."""
    graph = new_graph(len(nodes), rankdir="LR", nodesep=0.22, ranksep=gap)
    graph.node_attr.update(shape="box", fixedsize=True, label="", height=height / _INCH)
    boxes = add_boxes(graph, [node["scope"] for node in nodes], fontsize=17, fontname="Courier", margin=12)
    widths = [round(node["letters"] * _LETTER + 22) for node in nodes]
    for place, node in enumerate(nodes):
        boxes[node["scope"]].add_node(place, width=widths[place] / _INCH)
    arcs = too_long(len(nodes), edges)
    edges = [edge for edge in edges if edge not in arcs]
    computed = {head for _, head in edges}
    depth = [0] * len(nodes)  # columns that a node's own scope needs before it, as a layer does for its weights
    for tail, head in sorted(edges):
        if nodes[tail]["scope"] == nodes[head]["scope"] != "":
            depth[head] = max(depth[head], depth[tail] + 1)
    for tail, head in edges:  # keep the main line straight, and each box clear of the one before
        room = min(depth[head], 2) if nodes[head]["scope"] != nodes[tail]["scope"] and tail in computed else 0
        graph.add_edge(tail, head, weight=4 if tail in computed else 1, minlen=1 + room)

    layout = json.loads(graph.draw(format="json0", prog="dot"))
    _, _, right, top = _floats(layout["bb"])  # Graphviz's y runs upward
    placed = {thing["name"]: thing for thing in layout.get("objects", ())}
    result: Json = {"width": right, "height": top, "nodes": [], "edges": [], "boxes": []}
    for place, (node, width) in enumerate(zip(nodes, widths)):
        x, y = _floats(placed[str(place)]["pos"])
        result["nodes"].append(node | {"x": x - width / 2, "y": top - y - height / 2, "width": width, "height": height})
    for scope, box in list(boxes.items())[1:]:
        x, low, far, high = _floats(placed[box.name]["bb"])
        area = {"x": x, "y": top - high, "width": far - x, "height": high - low}
        result["boxes"].append({"scope": scope, "label": placed[box.name]["label"], **area})
    names = {thing["_gvid"]: name for name, thing in placed.items()}
    for edge in layout.get("edges", ()):
        ends = {"from": int(names[edge["tail"]]), "to": int(names[edge["head"]])}
        result["edges"].append(ends | {"path": _path(edge["pos"], top) if "pos" in edge else ""})
    for tail, head in sorted(arcs):
        result["edges"].append(
            {"from": tail, "to": head, "path": _arc(*[result["nodes"][end] for end in (tail, head)])}
        )
    return result


def _arc(tail: Json, head: Json) -> str:
    (x0, y0), (x1, y1) = ((round(node["x"] + node["width"] / 2), round(node["y"])) for node in (tail, head))
    above = min(y0, y1) - 30
    return f"M{x0},{y0} Q{x0},{above} {x0 + 40},{above} H{x1 - 40} Q{x1},{above} {x1},{y1}"


def overview(nodes: Sequence[Json], edges: Edges, layers: Sequence[Json]) -> Json | None:
    """The graph with each layer closed into one node. A layer's "members" are the places of the nodes in it."""
    if len(layers) in (1, len(nodes)):
        return None
    closed = []
    for layer in layers:
        first, *others = layer["members"]
        words = {"name": layer["name"][:24], "type": f"{len(others) + 1} nodes", "kind": "closed"}
        words = words if others else {word: nodes[first][word] for word in words}
        letters = max(len(words["name"]) * 1.15, len(words["type"]) * 0.86, 13 * ("norm" in layer)) - 1
        closed.append(layer | words | {"scope": "", "letters": letters})
    group_of = {place: group for group, layer in enumerate(layers) for place in layer["members"]}
    links = dict.fromkeys((group_of[tail], group_of[head]) for tail, head in edges if group_of[tail] != group_of[head])
    return _wrapped(laid_out(closed, list(links), height=72, gap=0.3))


def _wrapped(view: Json) -> Json:
    """Break a long, thin layout into lines, like text, to suit a space about four times as wide as it is high."""
    pitch = view["height"] + 40
    lines = round((view["width"] / (4 * pitch)) ** 0.5)
    if view["width"] < 1500 or lines < 2:
        return view
    nodes, length = view["nodes"], view["width"] / lines
    line_of = [int((node["x"] + node["width"] / 2) // length) for node in nodes]
    starts = {line: min(node["x"] for node, at in zip(nodes, line_of) if at == line) - 30 for line in set(line_of)}
    for node, line in zip(nodes, line_of):
        node["x"], node["y"] = node["x"] - starts[line], node["y"] + line * pitch
    for edge in view["edges"]:
        line, tail, head = line_of[edge["from"]], nodes[edge["from"]], nodes[edge["to"]]
        if line == line_of[edge["to"]]:
            edge["shift"] = [-starts[line], line * pitch]
        else:
            x, y, between = tail["x"] + tail["width"], tail["y"] + tail["height"] / 2, (line + 1) * pitch - 20
            edge["path"] = f"M{x},{y} h14 V{between} H{head['x'] - 20} V{head['y'] + head['height'] / 2} h20"
    return view | {"width": max(node["x"] + node["width"] for node in nodes) + 30, "height": lines * pitch - 40}


def _floats(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def _path(spline: str, top: float) -> str:
    """Graphviz's "e,x,y x,y x,y …" is an arrow's tip and then a Bézier curve."""
    pairs = [_floats(point.removeprefix("e,")) for point in spline.split()]
    tip, start, *curve = [f"{x:.0f},{top - y:.0f}" for x, y in pairs]
    return f"M{start} C{' '.join(curve)} L{tip}"
