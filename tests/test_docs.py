import re

import pytest

from mmseg_istd.io.records import read_record
from tests.helpers import REPOSITORY

PAGES = sorted(
    page for pattern in ("*.md", "docs/*.md", "configs/*/*.md") for page in REPOSITORY.glob(pattern)
)


def test_the_infrared_table_equals_its_records():
    rows = set()
    for path in REPOSITORY.glob("results/infrared/wt-hmff_*.json"):
        record = read_record(path)
        figures = " | ".join(
            f"{record['scores'][name]:.2f}" for name in ("IoU", "nIoU", "Pd", "Fa")
        )
        rows.add(f"| `{record['name']}` | {record['split'][0]['role']} | {figures} |")
    page = (REPOSITORY / "configs/wt_hmff/README.md").read_text(encoding="utf-8")
    assert rows and rows == set(re.findall(r"^\| `wt-hmff_.*$", page, re.MULTILINE))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_and_configs_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    configs = re.findall(r"(?:configs|:\}\})/(\S+\.py)", text)
    paths = links + [REPOSITORY / "configs" / config for config in configs]
    assert [path for path in paths if not path.exists()] == []
