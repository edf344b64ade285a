"""What stands where on the page. tests/browser_tests/test_page.py looks at it in a browser."""

import re

import pytest

from tests.workbook import toys
from vlmbook.workbook.page import Page, Section


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return toys.write_outputs(tmp_path_factory.mktemp("figures"))


def unfolded(html):
    """The page without its folds, which may hold folds."""
    count = 1
    while count:
        html, count = re.subn(r"<details(?:(?!<details).)*?</details>", "", html, flags=re.DOTALL)
    return html


def test_the_first_screen_has_one_finding_for_each_model_and_study_with_the_users_first(index):
    first_screen = index.read_text().partition('<ul class="headlines">')[2].partition("</ul>")[0]
    assert re.findall(r"<b>(.*?)</b>", first_screen) == ["Robustness", "Composition", "Arena, for reference"]
    assert first_screen.count("<img") == 3 and "lesser" not in first_screen and "second leads" not in first_screen
    assert f"<code>make figures MODELS={toys.LONG_NAME}</code>" in index.read_text()


def test_reference_figures_and_raw_tables_are_folded(index):
    titles = re.findall(r"<h3>(.*?)</h3>", unfolded(index.read_text()))
    of_each_study = ["A wide table", "Misses"]
    assert titles == [
        "Mine less theirs",
        "Your composition",
        *of_each_study,
        "Your robustness",
        *of_each_study,
        "Means",
    ]


def test_the_page_opens_with_the_comparison_and_its_examples_folded(index):
    html = index.read_text()
    opening = html.partition('<section class="opening">')[2].partition("</section>")[0]
    assert html.index(opening) < html.index('class="headlines"')
    assert re.findall(r'class="finding">Mine is (\w+)', opening) == ["better", "worse"] and html.count("Mine is") == 2
    assert "<summary>Sketches: examples</summary>" in opening and "is right" not in unfolded(opening)


def test_text_stays_text_but_for_code_between_backticks(index):
    html = index.read_text()
    assert "Set <code>seed</code> for &lt;other&gt; blind" in html and "`" not in html and "<mine>" not in html


def test_every_link_leads_somewhere(index):
    html = index.read_text()
    links = set(re.findall(r'(?:href|src)="([^"]+)"', html))
    places = {f"#{name}" for name in re.findall(r' id="([^"]+)"', html)}
    assert len(links) > 15 and [link for link in links - places if not (index.parent / link).exists()] == []


def test_a_saved_page_needs_no_other_file(index):
    html = (index.parent / "32_shifts/report.html").read_text()
    assert not re.search('href="[^#]', html) and html.count(" src=") == html.count('src="data:image/png') == 2


def test_a_figures_footer_is_repeated_only_to_date_it(index, tmp_path):
    def under_the_figure(is_new):
        html = Page([Section.read(index.parent / "31_skills", "", is_new=is_new)]).write_index(tmp_path).read_text()
        return re.search(r'figure-mine".*?class="source">(.*?) <a', html, re.DOTALL)[1]

    assert under_the_figure(is_new=True) == ""
    assert under_the_figure(is_new=False) == "Data: PACS sketches, n = 30 images, measured earlier."
