"""Regenerates the screenshots of the HTML pages and plots in `docs/assets`: `make screenshots ONLY="NAME..."`.

It needs Chromium, and for `prediction-page` the Stanford Sentiment Treebank in `COMPSEM_DATA`.
"""

import argparse
import io
import os
import shutil
import sys
from functools import cache
from pathlib import Path

import compsem as cs
from compsem.cli.commands.demo import get_demo_directory
from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
DATA_DIRECTORY = Path(os.environ.get("COMPSEM_DATA", ROOT.parent / "shared/data"))
PAGE_WIDTH = 1000
MAX_PAGE_HEIGHT = 1100
PLOT_DPI = 110
PALETTE_SIZE = 128
STORY = (
    "Helen Marsh bought a bakery in the spring, although she had never made a loaf. She hired Tom because he knew "
    "the old ovens. He showed her how to light them, and she taught him to do the accounts. When the customers "
    "returned, they found that the bread was better than before."
)


@cache
def load_speeches():
    directory = get_demo_directory()
    return cs.Corpus(directory / "speeches", documents="file", metadata=directory / "metadata.csv")


def capture_page(html, click_selector=None):
    """Return the top of a page as PNG bytes, after a click on the first match of `click_selector`."""
    executable_path = shutil.which("chromium")
    if executable_path is None:
        sys.exit("The screenshots need Chromium: run scripts/install_browser.sh.")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable_path)
        page = browser.new_page(viewport={"width": PAGE_WIDTH, "height": MAX_PAGE_HEIGHT}, offline=True)
        page.set_content(html)
        if click_selector is not None:
            page.locator(click_selector).first.click()
        page.evaluate("scrollTo(0, 0)")
        height = min(page.locator("html").bounding_box()["height"], MAX_PAGE_HEIGHT)
        return page.screenshot(clip={"x": 0, "y": 0, "width": PAGE_WIDTH, "height": height})


def capture_figure(figure):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=PLOT_DPI)
    return buffer.getvalue()


def render_neighbors_plot():
    space = cs.build(get_demo_directory() / "speeches")
    return capture_figure(cs.plot(space, "railroad"))


def render_trajectory_plot():
    comparison = cs.compare(load_speeches(), by="year", bins=[1790, 1870, 1950, 2030], words=["power"])
    return capture_figure(cs.plot(comparison, "power"))


def render_regression_plot():
    corpus = load_speeches().filter(party=["Democratic", "Republican"])
    regression = cs.regress_embeddings(corpus, "freedom", "party + year", cluster="president_full")
    return capture_figure(regression.plot())


def render_comparison_page():
    words = ["energy", "power", "freedom", "union", "public debt"]
    comparison = cs.compare(load_speeches(), by="year", bins=[1790, 1914, 2030], words=words)
    return capture_page(comparison.to_html(), "td button")


def render_coreference_page():
    return capture_page(cs.discourse.resolve(STORY).to_html(), ".mention")


def render_rst_page():
    return capture_page(cs.discourse.relations(STORY).to_html())


def render_prediction_page():
    trees = cs.read_trees(DATA_DIRECTORY / "sst/train.txt")
    model = cs.neural.train_sentiment(trees, dim=50, state_dim=50, epochs=3)
    return capture_page(model.predict("The plot is dull, but the acting is wonderful.").to_html())


RENDERERS = {
    "neighbors-plot": render_neighbors_plot,
    "trajectory-plot": render_trajectory_plot,
    "regression-plot": render_regression_plot,
    "comparison-page": render_comparison_page,
    "coreference-page": render_coreference_page,
    "rst-page": render_rst_page,
    "prediction-page": render_prediction_page,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=RENDERERS, help="The screenshots to write. By default all.")
    for name in parser.parse_args().names or RENDERERS:
        path = ROOT / "docs/assets" / f"{name}.png"
        image = Image.open(io.BytesIO(RENDERERS[name]())).convert("RGB")
        image.quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
        print(f"{path.relative_to(ROOT)}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
