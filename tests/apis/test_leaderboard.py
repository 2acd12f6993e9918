import base64
import csv
import json
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mmseg_istd.apis import speed
from mmseg_istd.apis.leaderboard import read_board, render_markdown, update_markdown
from mmseg_istd.apis.leaderboard.formats import to_latex, to_markdown
from mmseg_istd.apis.leaderboard.table import Section, Table, one_line
from mmseg_istd.apis.scoring import Method, record_folder
from mmseg_istd.cli import main
from mmseg_istd.errors import InputError
from mmseg_istd.io.images import read_mask, write_mask
from mmseg_istd.io.records import read_record, write_record
from tests.helpers import REPOSITORY, write_frames

FIRST_RECORD = REPOSITORY / "tests/data/first_release.test.json"
AWKWARD = "=1+1 | <b>_a_</b> & $x^2$ 50% \\end{x} [é](y) 红外"


class Page(HTMLParser):
    """The tags of a page, the text of its cells, and its pictures by their captions."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.cells, self.pictures, self.is_in_cell = set(), [], {}, False
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "td":
            self.cells.append("")
            self.is_in_cell = True
        if tag == "img":
            picture = dict(attributes)
            self.pictures[picture["alt"]] = base64.b64decode(picture["src"].partition(",")[2])

    def handle_endtag(self, tag):
        self.is_in_cell &= tag != "td"

    def handle_data(self, data):
        if self.is_in_cell:
            self.cells[-1] += data


@pytest.fixture
def records(tmp_path, monkeypatch):
    """Records of a perfect method, and of one that misses 7 of 10 targets, listed backwards."""
    monkeypatch.chdir(tmp_path)
    write_frames(tmp_path / "sets/mine", "abcdefghij")
    (tmp_path / "list.txt").write_text("\n".join("jihgfedcba"))
    for stem, name, missed, split in (
        ("z", "Best", "", None),
        ("a", AWKWARD, "abcdefg", "list.txt"),
    ):
        shutil.copytree("sets/mine/masks", f"maps/{stem}")
        for frame in missed:
            write_mask(f"maps/{stem}/{frame}.png", np.zeros((24, 32), bool))
        record = record_folder(f"maps/{stem}", "sets/mine/masks", Method(name), split=split)
        write_record(f"records/{stem}.json", record)
    return tmp_path / "records"


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_ranks_compares_and_shows_the_worst_frames(records, tmp_path):
    timing = dict(milliseconds=7, side=512, device="cpu", hardware=dict(cpu="Z80", threads=1))
    write_record(records / "z.json", read_record(records / "z.json") | {"speed": timing})
    assert main(["leaderboard", "records", "--out=out", "--predictions=maps", "--data=sets"]) == 0

    rows = read_csv(tmp_path / "out/leaderboard.csv")
    ranked = [(row["Rank"], row["Method"], float(row["Pd"]), row["ms"]) for row in rows]
    assert ranked == [("1", "Best", 100, "7"), ("2", f"'{AWKWARD}", 30, "")]
    (pair,) = read_csv(tmp_path / "out/paired.csv")
    assert pair["Differ in"] == "IoU, Pd"
    assert float(pair["p, Pd"]) == pytest.approx(2 / 2**7, abs=0.008)

    text = (tmp_path / "out/index.html").read_text(encoding="utf-8")
    page = Page(text)
    assert AWKWARD in page.cells and "b" not in page.tags and "http" not in text
    assert "IoU against time, at 512² on 1 thread of Z80" in page.pictures
    assert f"2. {AWKWARD}" in "".join(ElementTree.fromstring(page.pictures["Pixel ROC"]).itertext())
    worst = {caption[0]: file for caption, file in page.pictures.items() if "1 missed" in caption}
    assert len(worst) == 4 and set(worst) < set("abcdefg")
    assert all(cv2.imdecode(np.frombuffer(file, "u1"), 1).any() for file in worst.values())


def test_predictions_other_than_the_scored_ones_are_refused(records, capsys):
    write_mask("maps/a/g.png", read_mask("maps/z/g.png"))
    assert main(["leaderboard", "records", "--out=out", "--predictions=maps", "--data=sets"]) == 1
    assert "does not hold the predictions" in capsys.readouterr().err


def test_frames_are_paired_whatever_their_order_and_names(records):
    record = read_record(records / "a.json")
    backwards = {name: column[::-1] for name, column in record["frames"].items()}
    record |= dict(
        frames=backwards, fingerprints=record["fingerprints"][::-1], names=[*"0123456789"]
    )
    write_record(records / "z.json", record)
    ((first, second),) = read_board([records]).rankings.values()
    assert first.less(second)["Pd"].interval == (0, 0)
    assert {first.label, second.label} == {f"{AWKWARD} ({name}.json)" for name in "az"}


def test_only_test_results_of_one_protocol_are_ranked_together(records):
    first = read_record(FIRST_RECORD)
    write_record(records / "622.json", first)
    write_record(records / "41.json", first | {"training": {"data": None}})
    write_record(records / "val.json", first | {"split": [first["split"][0] | {"role": "val"}]})
    write_record(records / "ablation.json", first | {"kind": "ablation"})
    write_record(records / "robustness.json", {"kind": "robustness", "scores": [1]})
    (records / "log.json").write_text("{}")

    def stems(split):
        rankings = read_board([records, records / "622.json"], split).rankings
        return [[entry.path.stem for entry in entries] for entries in rankings.values()]

    assert (stems("test"), stems("val")) == ([["622"], ["41"], ["z", "a"]], [["val"]])
    assert len(read_board([records]).left_out) == 4


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            lambda record: record["scores"].update(IoU=99),
            "states IoU 99, but its frames give 77.48",
        ),
        (lambda record: record["frames"]["pixels"].pop(), "lacks the counts"),
        (lambda record: record["curves"]["roc"]["TPR"].pop(), "points missing"),
        (lambda record: record.pop("frames"), "has no frames"),
        (lambda record: record["training"]["data"][0].update(sha256="7262"), "own training frames"),
    ],
)
def test_a_record_that_contradicts_itself_is_refused(tmp_path, change, reason):
    record = read_record(FIRST_RECORD)
    record["split"][0]["sha256"] = "7262"
    change(record)
    write_record(tmp_path / "record.json", record)
    with pytest.raises(InputError, match=f"record.json .*{reason}"):
        read_board([tmp_path])


def named(name):
    return [Section("key", "Title", [Table("kind", "Title", ["Method"], [[name]])])]


@given(st.text("a1 \n_*`~[]()<>!&#;|\\$:/", min_size=1))
@example(AWKWARD)
def test_any_name_stays_text_in_markdown(name):
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(to_markdown(named(name))))
    assert page.cells == [one_line(name)]
    assert page.tags <= {"p", "h2", "table", "thead", "tbody", "tr", "th", "td"}


def test_a_name_stays_text_in_latex():
    escaped = r"{[}a{]} \textbackslash{}b\{\} \& 5\% \$\_\textasciicircum{}\# -{}- \textless{} \\"
    assert escaped in to_latex(named("[a] \\b{} & 5% $_^#\n-- <")).splitlines()


def test_the_results_page_equals_the_records(tmp_path):
    page, board = REPOSITORY / "docs/results.md", read_board([REPOSITORY / "results"])
    update_markdown(board, shutil.copy(page, tmp_path))
    assert page.read_text("utf-8") == (tmp_path / page.name).read_text("utf-8"), (
        "run: mmseg-istd leaderboard results --update docs/results.md"
    )
    assert "## Land cover" in render_markdown(board) and board.reported


def test_timing_changes_only_the_speed(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(speed, "_MIN_SECONDS", 0)
    before = json.loads((REPOSITORY / "results/infrared/tophat_sirst.test.json").read_bytes())
    paths = [tmp_path / "known.json", tmp_path / "unknown.json"]
    write_record(paths[0], before | {"speed": None})
    write_record(paths[1], before | {"config": {"model": {"type": "Other"}}})
    assert main(["speed", *map(str, paths)]) == 1
    assert "unknown.json: no model has its settings" in capsys.readouterr().err
    after = read_record(paths[0])
    assert after["speed"]["milliseconds"] > 0 and after | {"speed": 0} == before | {"speed": 0}
