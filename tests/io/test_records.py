import numpy as np
import pytest

from mmseg_istd.errors import InputError
from mmseg_istd.io.files import atomic_path
from mmseg_istd.io.records import read_record, write_record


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
