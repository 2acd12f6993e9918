import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from mmseg.registry import DATASETS
from PIL import Image
from scipy.spatial.distance import cdist

from mmseg_istd.apis.config import load_config
from mmseg_istd.datasets import MultimodalSceneDataset
from mmseg_istd.datasets.scene_splits import each_fold, split_labels
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.models import MultimodalClassifier

LABELS = np.random.default_rng(0).integers(0, 4, (32, 40))
TOP = np.arange(32)[:, None] < 16


@pytest.fixture
def make_dataset(tmp_path):
    def make(files=(), **options):
        arrays = dict(hs=np.ones((32, 40, 3)), sar=-np.ones((32, 40)), all=LABELS)
        arrays |= dict(train=LABELS * TOP, test=LABELS * ~TOP) | dict(files)
        for name, array in arrays.items():
            np.save(tmp_path / f"{name}.npy", array)
        settings = dict(classes=["a", "b", "c"], labels="train.npy", test_labels="test.npy")
        modalities = dict(hs="hs.npy", sar="sar.npy")
        return MultimodalSceneDataset(tmp_path, **dict(settings, modalities=modalities) | options)

    return make


def test_given_maps_are_the_split_and_each_subset_hides_the_others(make_dataset):
    np.testing.assert_array_equal(make_dataset(subset="test").label_map, LABELS * ~TOP - 1)
    train, val = (
        make_dataset(subset=subset, validation=dict(block_size=8, gap=0)).label_map
        for subset in ("train", "val")
    )
    assert (val >= 0).any() and not ((train >= 0) & (val >= 0)).any()
    np.testing.assert_array_equal(np.maximum(train, val), LABELS * TOP - 1)


def test_one_map_is_split_by_blocks_and_a_random_split_is_called_optimistic(make_dataset):
    labels = np.tile(LABELS, (2, 2))
    files = dict(hs=np.ones((64, 80, 3)), sar=np.ones((64, 80)), all=labels)
    options = dict(labels="all.npy", test_labels=None, subset="test")
    blocks = make_dataset(files, **options).describe()
    assert "blocks" in blocks["source"] and not blocks["optimistic"]
    assert make_dataset(split=dict(method="random"), **options).describe()["optimistic"]


def test_label_values_and_pixels_without_data(make_dataset):
    hole = np.where(np.arange(40) < 5, np.nan, np.ones((32, 40)))
    files = dict(hs=hole, sar=hole, train=LABELS * TOP * 7, test=LABELS * ~TOP * 7)
    dataset = make_dataset(files, label_values=[21, 14, 7])
    expected = np.where((LABELS > 0) & TOP & ~np.isnan(hole), 3 - LABELS, -1)
    np.testing.assert_array_equal(dataset.label_map, expected)


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        (dict(sar=np.ones((32, 39))), {}, "hs is 32×40, sar is 32×39"),
        (dict(train=LABELS[1:]), {}, r"train.npy have shape \(31, 40, 1\)"),
        (dict(test=LABELS * ~TOP * 3), {}, "test.npy has the label 6, outside the class list"),
        (dict(test=LABELS), {}, f"overlap: {(LABELS * TOP > 0).sum()} pixels"),
        (dict(train=0 * LABELS), {}, "no labelled pixel"),
        ({}, dict(label_values=[0, 1, 2]), "non-zero"),
        ({}, dict(subset="all"), "subset must be"),
        ({}, dict(split=dict(method="stripes")), "method is one of"),
        ({}, dict(split=dict(block_size=100)), "too few blocks"),
        ({}, dict(split=dict(method="kfold", fold=9)), "no fold 9"),
        ({}, dict(split=dict(method="random", fraction=90)), "fraction"),
    ],
)
def test_bad_input_names_its_cause(make_dataset, files, options, cause):
    with pytest.raises(InputError, match=cause):
        make_dataset(files, **options)


def test_missing_scene_says_how_to_get_it(make_dataset):
    with pytest.raises(MissingInputError, match=r"absent\.mat.*data_root"):
        make_dataset(modalities=dict(hs="absent.mat"))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(seed=st.integers(0, 99), gap=st.integers(0, 2), fold=st.integers(0, 3))
def test_blocks_stay_whole_and_apart(seed, gap, fold):
    train, test = split_labels(LABELS - 1, block_size=8, gap=gap, fold=fold, seed=seed)
    train, test = np.argwhere(train >= 0), np.argwhere(test >= 0)
    assert cdist(train, test, "chebyshev").min() > gap
    assert cdist(train // 8, test // 8).min() > 0


@settings(max_examples=10, derandomize=True, deadline=None)
@given(seed=st.integers(0, 99), gap=st.integers(0, 2))
def test_with_the_gap_from_training_every_label_is_held_out_once(seed, gap):
    options = dict(block_size=8, gap=gap, gap_from="training", folds=5, seed=seed)
    folds = [split_labels(LABELS - 1, **fold) for fold in each_fold(options)]
    np.testing.assert_array_equal(sum(held_out >= 0 for _, held_out in folds), LABELS > 0)
    labelled = np.argwhere(LABELS > 0)
    for train, held_out in folds:
        is_far = cdist(labelled, np.argwhere(held_out >= 0), "chebyshev").min(1) > gap
        np.testing.assert_array_equal(np.argwhere(train >= 0), labelled[is_far])


@pytest.mark.parametrize("place", [np.s_[9:12, 9:12], np.s_[10:14, 3:7]])
def test_a_gap_never_takes_a_whole_class_from_training(place):
    label_map = np.tile((np.arange(48) >= 24).astype(int), (48, 1))
    label_map[place] = 2
    for fold in each_fold(dict(block_size=12, gap=3, gap_from="training")):
        train, held_out = split_labels(label_map, **fold)
        assert {0, 1, 2} <= set(train.flat)
        assert cdist(np.argwhere(train >= 0), np.argwhere(held_out >= 0), "chebyshev").min() > 3


@pytest.mark.parametrize("options", [dict(gap_from="train"), dict(method="regions", gap=-1)])
def test_a_gap_that_cannot_be_is_refused(options):
    with pytest.raises(InputError, match="gap"):
        split_labels(LABELS - 1, **options)


def test_a_class_in_one_region_always_trains():
    label_map = np.full((3, 30), -1)
    label_map[:, ::3] = [0] * 9 + [1]
    held_out = [split_labels(label_map, "regions", fold=fold)[1] for fold in range(4)]
    np.testing.assert_array_equal(np.sum([m >= 0 for m in held_out], 0), label_map == 0)


def test_random_fraction_and_folds_are_stratified():
    label_map = np.repeat([0, 1, 2, -1], [100, 7, 1, 12]).reshape(10, 12)
    train, test = split_labels(label_map, "random", fraction=0.9)
    assert np.bincount(train[train >= 0]).tolist() == [90, 6, 1]
    np.testing.assert_array_equal(np.maximum(train, test), label_map)
    folds = [split_labels(label_map, "kfold", folds=5, fold=fold)[1] for fold in range(5)]
    assert [(fold == 0).sum() for fold in folds] == [20] * 5
    np.testing.assert_array_equal(np.sum([fold >= 0 for fold in folds], 0), label_map >= 0)


CONTEST = "2013_IEEE_GRSS_DF_Contest_Samples_{}.tif"
MAT_LABELS = ("TrainImage.mat", "TestImage.mat")


@pytest.mark.parametrize(
    ("scene", "folder", "bands", "classes", "label_files"),
    [
        (
            "houston2013",
            "HS-MS Houston2013",
            dict(data_HS_LR=144, data_MS_HR=8),
            15,
            (CONTEST.format("TR"), CONTEST.format("VA")),
        ),
        ("berlin", "HS-SAR Berlin", dict(data_HS_LR=244, data_SAR_HR=4), 8, MAT_LABELS),
        (
            "augsburg",
            "HS-SAR-DSM Augsburg",
            dict(data_HS_LR=180, data_SAR_HR=4, data_DSM=1),
            7,
            MAT_LABELS,
        ),
    ],
)
def test_the_papers_scenes_load_and_classify_from_their_published_layout(
    tmp_path, monkeypatch, scene, folder, bands, classes, label_files
):
    monkeypatch.setenv("MMSEG_ISTD_DATA", str(tmp_path))
    (root := tmp_path / "multimodal" / folder).mkdir(parents=True)
    generator = np.random.default_rng(0)
    for name, count in bands.items():
        values = generator.normal(size=(32, 40, count)).squeeze()
        scipy.io.savemat(root / f"{name}.mat", {name: values})
    labels = generator.integers(0, classes + 1, (32, 40), np.uint8)
    for name, half in zip(label_files, (labels * TOP, labels * ~TOP), strict=True):
        if name.endswith(".tif"):
            Image.fromarray(half).save(root / name)
        else:
            scipy.io.savemat(root / name, {name[:-4]: half})

    config = load_config(f"jdqn/jdqn-dmn_full_1xb128-1k_{scene}.py")
    train, test = (DATASETS.build(config[f"{s}_dataloader"].dataset) for s in ("train", "test"))
    assert train.scene is test.scene and len(train.metainfo["classes"]) == classes
    np.testing.assert_array_equal(np.maximum(train.label_map, test.label_map) + 1, labels)
    model = MultimodalClassifier(**{k: v for k, v in config.model.items() if k != "type"})
    model.fit(train.scene, train.label_map)
    np.testing.assert_allclose(model.classify(test.scene).sum(-1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("1k_houston-pixels", (1427, 1405)),
        ("400_trento", (1200, 8605)),
        ("200_slovenia", (674, 3181)),
    ],
)
def test_real_scenes(data_root, name, counts):
    config = load_config(f"jdqn/jdqn-dmn_1xb128-{name}.py")
    train, test = (DATASETS.build(config[f"{s}_dataloader"].dataset) for s in ("train", "test"))
    assert (len(train), len(test)) == counts
