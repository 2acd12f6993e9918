import functools
import http.server
import shutil
import subprocess
import threading
import zipfile

import numpy as np
import pytest

from mmseg_istd.apis.data import sirst
from mmseg_istd.apis.data.checking import check_data
from mmseg_istd.apis.data.splitting import split_data
from mmseg_istd.cli import main
from mmseg_istd.datasets import ISTDDataset
from mmseg_istd.errors import InputError
from mmseg_istd.io.images import write_image
from tests.helpers import write_frames


def test_check_names_every_fault(tmp_path, capsys):
    write_frames(tmp_path, "abcdefg")
    shutil.copy(tmp_path / "images/a.png", tmp_path / "images/b.png")
    write_image(tmp_path / "masks/c.png", np.zeros((24, 32), np.uint8))
    write_image(tmp_path / "masks/d.png", np.zeros((5, 5), np.uint8))
    (tmp_path / "masks/e.png").rename(tmp_path / "masks/stray.png")
    write_image(tmp_path / "images/f.png", np.ones((24, 32), np.uint8))
    (tmp_path / "train.txt").write_text("a\nc\nd\ne\nghost\n")
    (tmp_path / "test.txt").write_text("b\nf\n")
    assert main(["data", "check", str(tmp_path)]) == 1
    printed = capsys.readouterr()
    for fault in ("d.png is 5×5", "no mask for 'e'", "absent frames: ghost", "also in train: b"):
        assert fault in printed.err
    for note in ("frame (1): stray", "target (1): c", "Constant frames (1): f", "a = b", "(1): g"):
        assert note in printed.out
    assert "Targets: 4" in printed.out and "train 5, test 2" in printed.out


def test_check_gives_the_published_counts_of_sirst(data_root):
    report = check_data(data_root / "SIRST")
    assert (len(report.fingerprints), len(report.target_areas), report.errors) == (427, 533, [])
    assert report.splits == {"train": 256, "val": 85, "trainval": 341, "test": 86}


def test_a_split_is_seeded_keeps_twins_together_and_is_never_replaced(tmp_path):
    write_frames(tmp_path, [f"{index:02d}" for index in range(20)])
    shutil.copy(tmp_path / "images/00.png", tmp_path / "images/01.png")

    def split(seed):
        for old in tmp_path.glob("*.txt"):
            old.unlink()
        return split_data(tmp_path, seed=seed)

    assert split(1) == split(1) != split(2)
    assert not check_data(tmp_path).errors
    sizes = [len(ISTDDataset(tmp_path, name)) for name in ("train", "val", "test")]
    assert sum(sizes) == 20 and np.abs(np.subtract(sizes, (12, 4, 4))).max() <= 1
    with pytest.raises(InputError, match="already has splits"):
        split_data(tmp_path)


def test_a_split_by_folder_keeps_clips_whole(tmp_path):
    write_frames(tmp_path, [f"clip{clip}/{index}" for clip in range(4) for index in range(3)])
    lists = split_data(tmp_path, (1, 1, 0), by_folder=True)
    clips = [{name.split("/")[0] for name in names} for names in lists.values()]
    assert [len(part) for part in clips] == [2, 2] and not clips[0] & clips[1]


def test_the_longest_clip_is_trained_on(tmp_path):
    write_frames(tmp_path, [f"{clip}/{i}" for clip in range(4) for i in range(2 if clip else 12)])
    assert "0/0" in split_data(tmp_path, by_folder=True)["train"]


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A small repository in the authors' layout, taken for the published one."""
    repository = tmp_path / "repository"
    write_frames(tmp_path, "abc", mask_ending="_pixels0")
    (repository / "idx_427").mkdir(parents=True)
    for split, names in dict(train="a", val="b", trainval="a\nb", test="c").items():
        (repository / f"idx_427/{split}.txt").write_text(f"{names}\n")
    for folder in ("images", "masks"):
        with zipfile.ZipFile(repository / f"{folder}.zip", "w") as archive:
            archive.writestr(f"__MACOSX/{folder}/._a.png", "debris")
            archive.writestr(f"{folder}/a.xml", "<annotation/>")
            for file in (tmp_path / folder).iterdir():
                archive.write(file, f"{folder}/{file.name}")
    ids = subprocess.check_output(
        ["git", "hash-object", *sirst.BLOB_IDS], cwd=repository, text=True
    )
    monkeypatch.setattr(sirst, "BLOB_IDS", dict(zip(sirst.BLOB_IDS, ids.split(), strict=True)))
    return repository


@pytest.fixture
def address(published, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=published)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_sirst_downloads_or_unpacks_in_a_clone(published, address, tmp_path):
    for root, source in ((tmp_path / "new", address), (published, tmp_path / "nowhere")):
        assert main(["data", "sirst", str(root), "--source", str(source)]) == 0
        assert sorted(file.stem for file in (root / "images").iterdir()) == ["a", "b", "c"]
        assert len(ISTDDataset(root, "test")) == 1


def test_a_failed_download_leaves_nothing(published, address, tmp_path):
    (published / "images.zip").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"images\.zip from .* is damaged"):
        sirst.fetch_sirst(tmp_path / "new", address)
    (published / "images.zip").unlink()
    with pytest.raises(InputError, match=r"cannot get images\.zip.*404"):
        sirst.fetch_sirst(tmp_path / "new", address)
    assert not list((tmp_path / "new").iterdir())
