"""A copied lesson in a real JupyterLab."""

from minigraph.lessons import catalog, handout


def test_it_runs_as_it_is_with_its_plot_under_the_cell(notebook, lab):
    handout.copy(catalog.find("cost_curve"), lab.folder, notebook=True)
    notebook.visit("01_cost_curve")
    notebook.command("notebook:run-all-cells")
    notebook.page.get_by_text("Exercise 2 is open").wait_for()
    notebook.cells.locator(".jp-RenderedImage img").wait_for()
    assert not (lab.folder / "minigraph-output" / "cost_curve.png").exists()
