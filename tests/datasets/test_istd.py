import shutil

import numpy as np
import pytest
from mmseg.registry import DATASETS
from PIL import Image

from mmseg_istd.apis.config import load_config
from mmseg_istd.components import Components
from mmseg_istd.datasets import ISTDDataset
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import configs_dir
from mmseg_istd.io.images import read_mask, write_image
from tests.helpers import LOAD, write_frames

NAMES = list("abcdefghij")


def names(root, split=None, **settings):
    return "".join(ISTDDataset(root, split, **settings).describe()["samples"])


def write_lists(root, lists):
    for path, letters in lists.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text("\n".join(letters))


@pytest.mark.parametrize(
    ("folders", "lists", "expected"),
    [
        (
            dict(mask_ending="_pixels0"),
            {
                "idx_427/train.txt": "abcd",
                "idx_427/val.txt": "ef",
                "idx_427/test.txt": "gh",
                "img_idx/train_NUAA-SIRST.txt": "gh",
            },
            ("abcd", "ef", "gh"),
        ),
        (
            dict(images="IRSTD1k_Img", masks="IRSTD1k_Label"),
            {"trainval.txt": "hgfedcba", "test.txt": "ij"},
            ("hgfdcb", "ea", "ij"),
        ),
        (
            {},
            {"img_idx/train_X.txt": "abcdefgh", "img_idx/test_X.txt": "ij"},
            ("abcefg", "dh", "ij"),
        ),
        ({}, {"train.txt": "abc", "trainval.txt": "abcde", "test.txt": "j"}, ("abc", "de", "j")),
        ({}, {"trainval.txt": "abcde", "val.txt": "a", "test.txt": "j"}, ("bcde", "a", "j")),
        ({}, {"test.txt": "ab"}, ("cdeghi", "fj", "ab")),
    ],
    ids=["SIRST", "IRSTD-1k", "BasicIRSTD", "no val list", "no train list", "only a test list"],
)
def test_layouts(tmp_path, folders, lists, expected):
    write_frames(tmp_path, NAMES, **folders)
    write_lists(tmp_path, lists)
    assert tuple(names(tmp_path, s, val_every=4) for s in ("train", "val", "test")) == expected


@pytest.mark.parametrize(("train", "val"), [("train", "val"), ("Training", "validation")])
def test_mmseg_layout(tmp_path, train, val):
    frames = [f"{folder}/{name}" for folder in (train, val) for name in NAMES]
    write_frames(tmp_path, frames, "img_dir", "ann_dir")
    for split, folder in (("train", train), ("val", val)):
        assert names(tmp_path, split) == "".join(f"{folder}/{name}" for name in NAMES)
        prefix = dict(img_path=f"img_dir/{folder}", seg_map_path=f"ann_dir/{folder}")
        assert names(tmp_path, split, data_prefix=prefix) == "abcdefghij"


def test_masks_with_an_ending_of_their_own(tmp_path):
    write_frames(tmp_path, "ab", mask_ending="_mask")
    assert names(tmp_path, seg_map_suffix="_mask.png") == "ab"


def test_a_folder_without_lists(tmp_path):
    write_frames(tmp_path, NAMES, suffix=".BMP")
    for debris in ("images/._a.png", "masks/a.xml", "images/__MACOSX/z.png", "images/Thumbs.db"):
        (tmp_path / debris).parent.mkdir(exist_ok=True)
        (tmp_path / debris).write_text("debris")
    assert (names(tmp_path, "train"), names(tmp_path, "val")) == ("abcdfghi", "ej")
    with pytest.raises(MissingInputError, match=r"no test split; list its frames in test\.txt"):
        names(tmp_path, "test")


@pytest.mark.parametrize(
    "text",
    [
        "a\nv1.2\né",
        "\ufeffa\r\nv1.2\r\né\r\n",
        "\n a \n\n\tv1.2\né\n\n",
        "a.png\nv1.2.PNG\n./é.png",
    ],
)
def test_split_lists_as_people_save_them(tmp_path, text):
    write_frames(tmp_path, ["a", "b", "v1.2", "é"], suffix=".PNG")
    (tmp_path / "list.txt").write_bytes(text.encode())
    assert names(tmp_path, ann_file="list.txt") == "av1.2é"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"a\nb\na.png", "repeats 'a'"),
        (b"\n\n", "is empty"),
        ("a\nb".encode("utf-16"), "save it as UTF-8"),
        (b"a\nz", "no image for 'z'"),
    ],
)
def test_bad_split_lists(tmp_path, content, reason):
    write_frames(tmp_path, "ab")
    (tmp_path / "list.txt").write_bytes(content)
    with pytest.raises((InputError, MissingInputError), match=reason):
        names(tmp_path, ann_file="list.txt")


TARGET = np.zeros((24, 32), bool)
TARGET[5:7, 9:11] = True
WHITE = Image.fromarray(TARGET.astype(np.uint8) * 255)


def with_palette(indices, *colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette([value for colour in colours for value in colour])
    return image


@pytest.mark.parametrize(
    "mask",
    [
        Image.fromarray(TARGET.astype(np.uint8)),
        WHITE,
        *(WHITE.convert(mode) for mode in ("1", "RGB", "RGBA", "LA", "P")),
        with_palette(TARGET, (0, 0, 0), (128, 0, 0)),
        with_palette(~TARGET, (255, 255, 255), (0, 0, 0)),
        Image.fromarray(TARGET.astype(np.uint16) * 65535),
        Image.fromarray(np.where(TARGET, 128, np.roll(TARGET, 3) * 127).astype(np.uint8)),
    ],
    ids=["0/1", "0/255", "1", "RGB", "RGBA", "LA", "P", "VOC", "white-first", "16-bit", "soft"],
)
def test_every_kind_of_mask_gives_the_same_labels(tmp_path, mask):
    write_frames(tmp_path, "a")
    mask.save(tmp_path / "masks/a.png")
    np.testing.assert_array_equal(ISTDDataset(tmp_path, pipeline=LOAD)[0]["gt_seg_map"], TARGET)


def test_bad_files_are_all_named_when_the_data_set_is_built(tmp_path):
    write_frames(tmp_path, "abcde")
    (tmp_path / "masks/a.png").write_bytes(b"")
    write_image(tmp_path / "masks/b.png", np.zeros((5, 6), np.uint8))
    write_image(tmp_path / "masks/c.png", TARGET.astype(np.uint8) * 38)
    (tmp_path / "images/d.png").write_bytes((tmp_path / "images/d.png").read_bytes()[:100])
    with pytest.raises(InputError) as error:
        ISTDDataset(tmp_path)
    reasons = "a.png: it is damaged", "b.png is 6×5", "c.png has values up to 38", "d.png: it is"
    assert all(reason in str(error.value) for reason in reasons)

    (tmp_path / "masks/e.png").unlink()
    with pytest.raises(MissingInputError, match="no mask for 'e'"):
        ISTDDataset(tmp_path)


def test_ambiguous_masks_are_refused(tmp_path):
    write_frames(tmp_path, "ab")
    with_ignored_border = TARGET.astype(np.uint8)
    with_ignored_border[0] = 255
    write_image(tmp_path / "masks/a.png", with_ignored_border)
    write_image(tmp_path / "masks/b.png", np.dstack([np.full_like(WHITE, 255)] * 3 + [WHITE]))
    with pytest.raises(InputError, match=r"(?s)a\.png holds both 1 and 255.*b\.png .* alpha"):
        ISTDDataset(tmp_path)


def test_two_images_of_one_name_are_refused(tmp_path):
    write_frames(tmp_path, "a")
    write_frames(tmp_path, "a", suffix=".jpg")
    with pytest.raises(InputError, match=r"a\.jpg and a\.png"):
        ISTDDataset(tmp_path)


def test_a_missing_folder_says_where_it_looked_and_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("MMSEG_ISTD_DATA", str(tmp_path))
    with pytest.raises(MissingInputError) as error:
        ISTDDataset("data/SIRST")
    for part in (str(tmp_path / "SIRST"), "github.com/YimianDai/sirst", "MMSEG_ISTD_DATA"):
        assert part in str(error.value)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (dict(reduce_zero_label=True), "drop the background"),
        (dict(pipeline=LOAD[:2]), "BinarizeMask"),
    ],
)
def test_settings_that_would_lose_labels_are_refused(tmp_path, settings, reason):
    with pytest.raises(InputError, match=reason):
        ISTDDataset(tmp_path, **settings)


@pytest.mark.parametrize("cache_mb", [0, 1])
def test_the_cache_saves_reading_and_is_safe_from_later_steps(tmp_path, cache_mb):
    def erase(results):
        assert results["img"].any()
        results["img"][:] = 0
        return results

    write_frames(tmp_path, "a")
    dataset = ISTDDataset(tmp_path, pipeline=[*LOAD, erase], cache_mb=cache_mb)
    dataset[0]
    (tmp_path / "images/a.png").unlink()
    if cache_mb:
        assert dataset[0]["gt_seg_map"].sum() == 4
    else:
        with pytest.raises(FileNotFoundError):
            dataset[0]


@pytest.mark.parametrize(
    ("name", "sizes", "test_targets"),
    [
        ("sirst", (256, 85, 86), 109),
        ("irstd1k", (600, 200, 201), 297),
        ("nudt", (597, 66, 664), 945),
    ],
)
def test_public_data_sets(data_root, name, sizes, test_targets):
    config = load_config(configs_dir() / f"wt_hmff/wt-hmff_lite_1xb6-6k_{name}.py")
    splits = [DATASETS.build(config[f"{s}_dataloader"].dataset) for s in ("train", "val", "test")]
    assert tuple(map(len, splits)) == sizes
    assert len({mark for s in splits for mark in s.describe()["samples"].values()}) == sum(sizes)
    # The test pipeline keeps native resolution, and so every target.
    masks = (sample["data_samples"].gt_sem_seg.data[0].numpy() for sample in splits[2])
    assert sum(Components.of_mask(mask == 1).count for mask in masks) == test_targets


def test_sirst_works_with_its_mask_as_published(data_root, tmp_path):
    for source, folder in (
        ("images/Misc_111.png", "images"),
        ("as-published/Misc_111_pixels0.png", "masks"),
    ):
        (tmp_path / folder).mkdir()
        shutil.copy(data_root / "SIRST" / source, tmp_path / folder)
    corrected = read_mask(data_root / "SIRST/masks/Misc_111_pixels0.png")
    np.testing.assert_array_equal(ISTDDataset(tmp_path, pipeline=LOAD)[0]["gt_seg_map"], corrected)
