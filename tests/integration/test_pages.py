"""Pages in a real browser, plots, and text that resembles markup or formulas."""

import csv
import shutil
from xml.etree import ElementTree

import compsem as cs
import pytest
from playwright.sync_api import sync_playwright
from support.topic_texts import SWAP, generate_documents

SCRIPT = "<script>document.title='ran'</script><img/src=x>"
ESCAPE_SEQUENCE = "[red]\x1b[31m"
LONG_FORMULA = "$x^$" + "long" * 20
SPECIAL_WORDS = {"t0w1": SCRIPT, "t0w2": "=1+1", "t0w3": ESCAPE_SEQUENCE, "t0w4": "שלום", "t0w5": LONG_FORMULA}
STORY = f"Mary typed {SCRIPT} because she was bored. She laughed, although the page did nothing."


def insert_special_words(texts):
    return [" ".join(SPECIAL_WORDS.get(word, word) for word in text.split()) for text in texts]


@pytest.fixture(scope="module")
def comparison():
    groups = {SCRIPT: generate_documents(80, 1), "@עכשיו": generate_documents(80, 2, SWAP)}
    corpora = {
        name: cs.Corpus.from_texts(insert_special_words(texts), split="whitespace") for name, texts in groups.items()
    }
    return cs.compare(corpora, dim=10)


@pytest.fixture(scope="module")
def open_page(tmp_path_factory):
    """Open a page, and check that it fetches nothing, runs no injected script, and fits its window."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium: scripts/install_browser.sh")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))

        def open_page(html):
            path = tmp_path_factory.mktemp("page") / "page.html"
            path.write_text(html, encoding="utf-8")
            page = browser.new_page(offline=True)
            events = []
            for event_name in ("request", "pageerror", "console"):
                page.on(event_name, lambda event: events.append(event))
            page.goto(path.as_uri())
            assert len(events) == 1
            assert page.title() != "ran"
            assert not page.locator("img").count()
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            return page

        yield open_page


def test_comparison_page_expands_sorts_and_filters(comparison, open_page):
    page = open_page(comparison.to_html())
    words = page.locator("tbody:visible tr:first-child td:first-child")
    assert set(words.all_inner_texts()[:2]) == {SCRIPT, "t5w2"}
    assert not page.locator(".groups:visible").count()

    page.locator("td button").first.click()
    assert SCRIPT in page.locator(".groups:visible").inner_text()

    page.locator("th").nth(5).click()
    counts = [int(text) for text in page.locator("tbody tr:first-child td:nth-child(6)").all_inner_texts()]
    assert counts == sorted((shift.frequencies[SCRIPT] for shift in comparison.shifts), reverse=True)

    page.fill("input", "T3W1")
    assert sorted(words.all_inner_texts()) == ["t3w1", "t3w10", "t3w11"]


def test_repr_html_shows_the_page_in_a_frame(comparison, open_page):
    assert SCRIPT in open_page(comparison._repr_html_()).frames[1].inner_text("h1")


def test_resolution_page_highlights_the_clicked_chain(english, open_page, call_cli, write_file, tmp_path):
    call_cli("resolve", write_file("story.txt", STORY), "--html", "page.html")
    page = open_page((tmp_path / "page.html").read_text(encoding="utf-8"))
    page.locator(".mention").first.click()
    page.evaluate("document.querySelectorAll('sub').forEach((number) => number.remove())")
    assert page.inner_text(".text") == STORY
    assert "She" in page.locator(".lit").all_inner_texts()


def test_rhetorical_tree_page_shows_every_unit(english, open_page):
    tree = cs.discourse.relations(" ".join([STORY] * 40))
    assert open_page(tree.to_html()).locator(".part bdi").all_text_contents() == [unit.text for unit in tree.units]


def test_prediction_page_shows_every_phrase(open_page):
    bracketings = ["(4 (2 a) (4 (4 fine) (2 film)))", "(0 (2 a) (0 (0 dull) (2 film)))"] * 10
    model = cs.neural.train_sentiment(list(map(cs.Tree.from_brackets, bracketings)), dim=8, state_dim=8, epochs=1)
    prediction = model.predict(f"a fine film {SCRIPT}")
    page = open_page(prediction.to_html())
    assert page.locator(".node").all_text_contents() == [phrase.label for phrase in prediction.phrases]
    assert page.locator(".phrases > :not(.node)").all_text_contents() == list(prediction.tree.words)


def test_to_csv_escapes_formulas(comparison, tmp_path):
    comparison.to_csv(tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8-sig") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "+", "@")) for cell in cells)


def test_compare_command_escapes_terminal_markup(call_cli, write_file):
    paths = [
        write_file(f"{seed}.txt", "\n".join(insert_special_words(generate_documents(80, seed)))) for seed in (1, 2)
    ]
    options = ("--documents", "line", "--split", "whitespace", "--dim", 10, "-k", 200, "--word", ESCAPE_SEQUENCE)
    output = call_cli("compare", *paths, *options).stdout
    assert "[red]" in output
    assert "\x1b" not in output


def test_plot_keeps_svg_labels_as_text(comparison, tmp_path):
    cs.plot(comparison.spaces[SCRIPT], "=1+1", tmp_path / "neighbors.svg", k=11)
    labels = {element.text for element in ElementTree.parse(tmp_path / "neighbors.svg").iterfind(".//{*}text")}
    assert {"=1+1", "שלום", SCRIPT[:27] + "…", LONG_FORMULA[:27] + "…"} <= labels


def test_plot_draws_the_trajectory(comparison, tmp_path):
    line = cs.plot(comparison, "t5w2", tmp_path / "path.png").axes[1].lines[0]
    assert list(line.get_ydata()) == [point.score for point in comparison.trajectory("t5w2")]
    assert (tmp_path / "path.png").read_bytes().startswith(b"\x89PNG")


def test_plot_command_draws_neighbors(topic_space, call_cli, tmp_path):
    topic_space.save(tmp_path / "topics.space")
    call_cli("plot", "topics.space", "t1w1", "-o", "plot.svg")
    ((neighbor, _),) = topic_space.neighbors("t1w1", 1)
    assert neighbor in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_plot_command_rejects_other_formats(topic_space, call_cli, tmp_path):
    topic_space.save(tmp_path / "topics.space")
    assert "png" in call_cli("plot", "topics.space", "t1w1", "-o", "plot.jpg", code=2).stderr.lower()
