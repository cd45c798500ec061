"""The page, in headless Chromium."""

import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from minigraph import debug
from tests.file_names import needs_utf8_names, on_disk

pytest.importorskip("pygraphviz")


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        paths = [*map(shutil.which, ["chromium", "google-chrome"]), playwright.chromium.executable_path]
        path = next((path for path in paths if path and Path(path).exists()), None)
        if path is None:
            pytest.skip("needs Chromium")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce"), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
    yield page
    page.close()
    assert not problems


@pytest.fixture
def show(page, tmp_path):
    def show(trace):
        trace.save(tmp_path / on_disk("päge.html"))
        page.goto((tmp_path / on_disk("päge.html")).as_uri())

    return show


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def text(page, selector):
    return page.locator(f"{selector}:visible").all_text_contents()


def diamond():
    x = tf.placeholder(tf.float32, [])
    a = tf.square(x)
    b = tf.sin(x)
    y = a * b
    return debug.trace(y, [x], {x: 2.0})


def test_the_arrow_keys_go_forward_through_values_and_back_through_gradients(page, show):
    show(diamond())
    assert text(page, ".node .value") == ["2"]
    lit = []
    for _ in range(7):
        press(page, "ArrowRight")
        lit.append((*text(page, "#phase"), *text(page, ".node.current .name")))
    assert lit == [("Forward", name) for name in "aby"] + [("Backward", name) for name in "yyba"]
    assert text(page, "#source") == ["a = tf.square(x)"]
    assert text(page, ".symbols") == ["dL/dx += dL/da · 2 · x", "dL/dx"]
    assert text(page, ".figure > :first-child") == ["0.9093", "2", "3.637", "−1.665", "3.637", "1.973"]
    assert text(page, ".node .gradient") == ["1.973", "0.9093", "4", "1"]
    press(page, "ArrowLeft")
    assert text(page, ".node .gradient")[0] == "−1.665 + …"
    press(page, "ArrowRight", 5)
    assert text(page, "#count") == ["9 / 9"]
    press(page, "Home")
    assert text(page, ".node .gradient") == []
    page.locator(".node").nth(2).click()
    assert text(page, "#heading") == ["Compute b"]


# At each step: is the lit node on the stage and large enough to read, and does the rule fit its panel?
FAULTS = """() => frames.flatMap((frame, place) => {
  show(place, false);
  const room = stage.getBoundingClientRect(), sheet = byId("sheet");
  const box = nodes[frame.node]?.element.getBoundingClientRect();
  const seen = !box || (box.left >= 0 && box.right <= room.right && box.top >= room.top && box.bottom <= room.bottom);
  const fits = sheet.scrollWidth <= sheet.clientWidth && (!box || sheet.scrollHeight <= sheet.clientHeight);
  return seen && fits && !(box?.height < 55) ? [] : [frame.heading];
})"""


def test_a_large_graph_with_large_tensors_stays_legible_and_small(page, show):
    h = x = tf.placeholder(tf.float32, [None, 100])
    for layer in range(30):
        with tf.name_scope(f"layer{layer}"):
            h = tf.tanh(tf.matmul(h, tf.Variable(np.eye(100, dtype="f4"))) + tf.Variable(tf.zeros([100])))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        trace = debug.trace(h, feed_dict={x: np.linspace(-1, 1, 50_000).reshape(500, 100)})
    assert len(trace.html()) < 500_000
    show(trace)
    assert text(page, ".node.closed .name") == [f"layer{layer}" for layer in range(30)]
    assert text(page, ".summary")[0].startswith("500×100from −1 to 1")
    page.locator(".node.closed").nth(7).click()
    assert text(page, ".scope.current") == ["layer7"]
    press(page, "Shift+ArrowRight")
    press(page, "w")
    assert text(page, ".node.current .name") == ["layer8"]
    press(page, "w")
    assert page.evaluate(FAULTS) == []


def test_loops_sparse_gradients_nans_and_empty_tensors(page, show):
    table, unused = tf.Variable(tf.ones([900, 3])), tf.Variable(1.0)
    rows = tf.nn.dropout(tf.gather(table, [1, 1, 4]), 0.5, seed=1)
    looped = tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, tf.sin(h)), [0, rows])[1]
    chosen = tf.cond(looped[0, 0] > 9, lambda: looped, lambda: tf.log(looped - 1))
    y = tf.reduce_sum(tf.concat([*tf.split(chosen, 3), looped[:0]], 0))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        show(debug.trace(y, [table, unused]))
    assert page.evaluate(FAULTS) == []
    assert "has nan" in page.locator(".node .value").all_text_contents()
    assert "no path" in text(page, ".note")[0] and "900×3" in text(page, "#rows")[0]


def test_weights_shared_by_a_long_unrolled_loop(page, show):
    h = w = tf.constant(0.9)
    for _ in range(100):
        h = tf.tanh(h * w)
    show(debug.trace(h, w))
    press(page, "End")
    press(page, "ArrowLeft", 7)
    assert page.locator(".edge").count() == 299 and page.locator(".edge.lit").count() == 2
    assert text(page, ".note") == ["97 of 101 parts so far"]


@needs_utf8_names
def test_text_stays_text(page, show, tmp_path):
    words = "</script><img src=x onerror=alert(1)><!-- /* js */ \"'&amp; größe 数 \\n"
    line = f"größe = x * tf.cast(tf.equal(tf.constant('</script>\\n数'), 'b'), tf.float32)  # {words}"
    script = tmp_path / "it's &amp; ü.py"
    script.write_text(f"x = tf.constant(2.0)\n{line}\ntrace = tf.debug.trace(größe, x)\n", "utf-8")
    show(runpy.run_path(str(script), {"tf": tf})["trace"])
    press(page, "ArrowRight")
    assert text(page, "#source") == [line] and text(page, "#line") == [f"{script.name}:2"]
    assert "'</script>\\n数'" in text(page, ".symbols")[0]
    assert page.title() == "Backpropagation from größe" and page.locator("img").count() == 0


def test_two_in_a_notebook_step_separately(page):
    page.set_content(diamond()._repr_html_() * 2)
    first, second = page.frames[1:]
    first.click("#next")
    press(page, "ArrowRight")
    assert (first.inner_text("#count"), second.inner_text("#count")) == ("3 / 9", "1 / 9")


def test_too_large_a_page_is_refused_and_an_old_file_is_kept(tmp_path):
    y = x = tf.constant(1.0)
    for _ in range(1000):
        y = tf.sin(y)
    trace, path = debug.trace(y, x), tmp_path / "old.html"
    path.write_text("old")
    with pytest.raises(ValueError, match="1,001 nodes to draw, and the limit is 1,000"):
        trace.save(path)
    assert path.read_text() == "old" and "the limit is 1,000" in trace._repr_html_()


def test_a_notebook_without_graphviz_gets_the_table(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    shown = diamond()._repr_html_()
    assert "dL/dx = 1.973" in shown and "pip install" in shown


def test_a_page_is_never_written_over_a_script(tmp_path):
    script = tmp_path / "model.py"
    script.write_text("my work")
    x = tf.constant(2.0)
    with pytest.raises(ValueError, match=r"must end in \.html"):
        debug.trace(x * x, [x]).save(script)
    assert script.read_text() == "my work"
