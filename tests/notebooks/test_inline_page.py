"""Traces and pictures as a cell's output."""

import pytest

pytest.importorskip("pygraphviz")

MODEL = """import minigraph as tf
from minigraph import debug
x = tf.constant(2.0)
y = tf.square(x) * tf.sin(x)
wide = tf.add_n([x * float(n) for n in range(30)])"""

IS_IN_VIEW = """(node) => {
  const box = node.getBoundingClientRect(), room = node.ownerSVGElement.getBoundingClientRect();
  return box.height > 50 && box.left >= room.left && box.right <= room.right && box.bottom <= room.bottom;
}"""


def fits(output, selector):
    """Whether the thing is no wider than its cell, which so has no scroll bar."""
    output.locator(selector).wait_for()
    return output.locator(".jp-OutputArea-output").evaluate("(area) => area.scrollWidth <= area.clientWidth")


def test_the_page_opens_with_its_graph_and_takes_the_keys(notebook):
    notebook.run(MODEL)
    output, cells = notebook.run("debug.trace(y, x)"), notebook.cells.count()
    frame = output.frame_locator("iframe")
    assert fits(output, "iframe") and not output.locator("pre").is_visible()
    output.scroll_into_view_if_needed()
    frame.locator(".node").first.wait_for()
    frame.locator("body").evaluate("() => new Promise(requestAnimationFrame)")
    assert all(node.evaluate(IS_IN_VIEW) for node in frame.locator(".node").all())
    frame.locator("#stage").click(position={"x": 5, "y": 5})
    for key in ["d", "d", "ArrowRight"]:
        notebook.page.keyboard.press(key)
    assert frame.locator("#count").inner_text() == "2 / 9" and notebook.cells.count() == cells


def test_pictures_fit_and_an_untrusted_copy_still_shows_everything(notebook):
    notebook.run(MODEL)
    assert notebook.text("debug.why_none(tf.round(y), x)").count("is blocked:\n  'Round' (Round)") == 1
    assert fits(notebook.run("debug.draw(wide)"), "img")
    notebook.run("debug.trace(y, x)")
    notebook.reopen_untrusted()
    notebook.cells.last.get_by_text("dL/dx = 1.973").wait_for()
    assert fits(notebook.cells.nth(-2), "img[src^='data:image/png']")
