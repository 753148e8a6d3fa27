"""The HTML pages in Chromium."""

import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from conftest import BORROWED, ROOT, Repo
from playwright.sync_api import Browser, Page, expect, sync_playwright

# What WCAG 2 asks of body text at level AA.
MIN_CONTRAST = 4.5
MANY_FILES = 5_000
TEXT_COLOURS = """() => [...document.querySelectorAll("body *")]
    .filter((element) => [...element.childNodes].some((node) => node.nodeType == 3) && element.checkVisibility())
    .map((element) => {
        let behind = element;
        while (getComputedStyle(behind).backgroundColor == "rgba(0, 0, 0, 0)") behind = behind.parentElement;
        return [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor];
    })"""


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser: Browser, tmp_path: Path) -> Iterator[Callable[[str], Page]]:
    """Opens a page from a file. Any error, dialog or other request fails the test."""
    page, path = browser.new_page(), tmp_path / "page.html"
    faults: list[object] = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message))
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))

    def open_page(html: str) -> Page:
        path.write_text(html)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


def luminance(colour: str) -> float:
    channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_a_copy_stands_beside_its_source_and_markup_stays_text(repo: Repo, show: Callable[[str], Page]) -> None:
    page = show(repo.report("html"))
    first = page.locator(".finding").first
    expect(first.locator(".badge")).to_have_text("copied-code")
    ours, theirs = (figure.bounding_box() for figure in first.locator("figure").all())
    assert ours and theirs and ours["y"] == theirs["y"] and ours["x"] < theirs["x"]
    expect(first).to_contain_text("<script>alert(1)</script>")
    assert page.locator("img, b, a:not([href^='#'])").count() == 0
    assert page.locator("mark").count() > 0

    page.locator("svg a").last.click()
    expect(page.locator(":target .badge")).to_be_in_viewport()
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_is_legible(repo: Repo, show: Callable[[str], Page], scheme: str) -> None:
    page = show(repo.report("html"))
    page.emulate_media(color_scheme=scheme)
    for text, behind in {tuple(pair) for pair in page.evaluate(TEXT_COLOURS)}:
        assert (luminance(behind) > 0.5) == (scheme == "light")
        darker, lighter = sorted([luminance(text), luminance(behind)])
        assert (lighter + 0.05) / (darker + 0.05) >= MIN_CONTRAST, (text, behind)


def test_thousands_of_files_can_be_filtered(tmp_path: Path, show: Callable[[str], Page]) -> None:
    tree = Repo(tmp_path / "tree")
    tree.path.mkdir()
    function = (ROOT / "tests/fixtures/native.py").read_text()
    for number in range(MANY_FILES):
        (tree.path / f"part{number}.py").write_text(function.replace("loan", f"loan{number}"))
    page = show(tree.run("byline", "audit", "--format=html", "--fail-on=none"))
    expect(page.locator(".row")).to_have_count(MANY_FILES)
    page.get_by_label("Filter files").fill("part4999.")
    expect(page.locator(".row:not([hidden])")).to_have_text(re.compile("part4999.py"))


def test_a_comparison_marks_both_sides(tmp_path: Path, show: Callable[[str], Page]) -> None:
    submissions = Repo(Path(shutil.copytree(ROOT / "examples/toolshed", tmp_path / "submissions")))
    (submissions.path / "first.py").write_text(BORROWED)
    (submissions.path / "second.py").write_text(BORROWED.replace("merged", "joined"))
    page = show(submissions.run("byline", "compare", ".", "--format=html", status=1))
    expect(page.locator("#pair-1 summary")).to_contain_text(re.compile("first.py and .*second.py"))
    assert all(figure.locator("mark").count() > 0 for figure in page.locator("#pair-1 figure").all())
    assert page.locator("svg a").count() == 2
