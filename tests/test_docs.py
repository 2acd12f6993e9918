import re

import pytest

from benchmarks import infrared_tables
from mmseg_istd.io.records import read_record
from tests.helpers import REPOSITORY

PAGES = sorted(
    page
    for pattern in ("*.md", "docs/*.md", "configs/*/*.md", "mmseg_istd/weights/*.md")
    for page in REPOSITORY.glob(pattern)
)


@pytest.mark.parametrize("page", infrared_tables.PAGES)
def test_the_infrared_tables_equal_their_records(page):
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    assert "<!-- table " in text
    assert infrared_tables.renewed(page) == text, "run: python -m benchmarks.infrared_tables"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_and_configs_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    configs = re.findall(r"(?:configs|:\}\})/(\S+\.py)", text)
    paths = links + [REPOSITORY / "configs" / config for config in configs]
    assert [path for path in paths if not path.exists()] == []


@pytest.mark.parametrize("data", ["sirst", "irstd1k", "nudt"])
def test_the_headline_figures_equal_their_records(data):
    cells = []
    for stem in (f"default_{data}", data):
        record = read_record(REPOSITORY / f"results/infrared/{stem}.test.json")
        cells.append(" / ".join(f"{record['scores'][name]:.2f}" for name in ("IoU", "Pd", "Fa")))
    row = f"| {record['split'][0]['dataset']} | {' | '.join(cells)} |"
    assert row in (REPOSITORY / "README.md").read_text(encoding="utf-8")
