import json

import numpy as np
import pytest

from mmseg_istd.errors import InputError
from mmseg_istd.io.files import atomic_path
from mmseg_istd.io.records import read_record, write_record
from tests.helpers import REPOSITORY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_reads_back_however_an_editor_saves_it(tmp_path, encoding):
    path = tmp_path / "record.json"
    write_record(path, {"name": "é", "scores": {"Pd": np.nan}, "counts": np.arange(2)})
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert read_record(path) == {
        "format": "mmseg-istd-result",
        "version": 1,
        "name": "é",
        "scores": {"Pd": None},
        "counts": [0, 1],
    }


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{", "not valid JSON"),
        ("[]", "not a result record"),
        ('{"format": "mmseg-istd-result", "version": 99}', "upgrade"),
    ],
)
def test_other_files_are_refused(tmp_path, text, reason):
    (tmp_path / "record.json").write_text(text)
    with pytest.raises(InputError, match=reason):
        read_record(tmp_path / "record.json")


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_released_records_open_whole():
    paths = [
        REPOSITORY / "tests/data/first_release.test.json",
        *REPOSITORY.glob("results/*/*.json"),
    ]
    assert all(read_record(path) == json.loads(path.read_bytes()) for path in paths)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"scores": {"IoU": "77,5"}}, r"scores.IoU must be a number but is '77,5'"),
        ({"scores": {"IoU": np.inf}}, r"scores.IoU must be a number"),
        ({"frames": {"pixels": [1, -1]}}, r"frames.pixels\[1\] must be a whole number"),
        ({"split": [{"role": "test"}]}, r"split\[0\].dataset must be text but is missing"),
        ({"split": "test"}, "split must be a list"),
    ],
)
def test_a_wrong_field_is_named_unless_the_record_is_of_another_kind(tmp_path, fields, reason):
    path, record = tmp_path / "r.json", {"format": "mmseg-istd-result", "version": 1, **fields}
    path.write_text(json.dumps(record))
    with pytest.raises(InputError, match=f"r.json: {reason}"):
        read_record(path)
    path.write_text(json.dumps(record | {"kind": "ablation"}))
    assert read_record(path)["kind"] == "ablation"
