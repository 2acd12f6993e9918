import numpy as np
import pytest
from mmseg.registry import DATASETS

from mmseg_istd.apis.config import load_config
from mmseg_istd.apis.recording import assemble_record, refuse_overlap
from mmseg_istd.apis.scoring import Method, record_folder
from mmseg_istd.components import Components
from mmseg_istd.datasets.transforms import ResizeFrame
from mmseg_istd.engine.provenance import describe_data
from mmseg_istd.evaluation.protocols import identify_protocol
from mmseg_istd.evaluation.scores import COLUMNS
from mmseg_istd.io.records import read_record
from tests.helpers import REPOSITORY

FIRST_RECORD = REPOSITORY / "tests/data/first_release.test.json"


@pytest.mark.parametrize(
    ("name", "protocol", "frames", "targets"),
    [
        ("sirst_41", "sirst-41", {"train": 341}, 109),
        ("sirst_11", "sirst-11", {"train": 192, "val": 21}, 263),
        ("sirst_256", "sirst-622-256", {}, 109),
        ("irstd1k_256", "irstd1k-256", {}, 294),
    ],
)
def test_configs_follow_their_protocols(data_root, name, protocol, frames, targets):
    config = load_config(f"_base_/datasets/{name}.py")
    seen = []
    for split, count in frames.items():
        dataset = DATASETS.build(config[f"{split}_dataloader"].dataset)
        assert len(dataset) == count
        seen += describe_data(dataset, {"train": "training", "val": "validation"}[split])
    settings = config.test_dataloader.dataset
    settings.pipeline = settings.pipeline[:-2]
    dataset = DATASETS.build(settings)
    scored = describe_data(dataset, "test")
    refuse_overlap(scored, seen, "test")

    masks = [dataset[index]["gt_seg_map"] for index in range(len(dataset))]
    columns = dict.fromkeys(COLUMNS, [0] * len(masks)) | {
        "pixels": [mask.size for mask in masks],
        "targets": [Components.of_mask(mask > 0).count for mask in masks],
        "false_negatives": [mask.sum() for mask in masks],
    }
    record = assemble_record("nothing", {}, scored, {"data": seen}, {"frames": columns})
    assert (record["protocol"], sum(columns["targets"])) == (protocol, targets)


def test_a_list_is_recognised_under_any_folder_name(data_root, tmp_path):
    root = tmp_path / "renamed"
    root.symlink_to(data_root / "SIRST")
    masks, split = root / "masks", root / "idx_427/test.txt"
    record = record_folder(masks, masks, Method("truth", trained_on=[]), split=split)
    assert (record["protocol"], record["scores"]["IoU"]) == ("sirst-622", 100)


def test_only_known_training_on_sirsts_training_list_is_622():
    record = read_record(FIRST_RECORD)
    train, val = record["training"]["data"]

    def key(data):
        return identify_protocol(record | {"training": {"data": data}}).key

    other_set = train | {"dataset": "IRSTD-1k", "sha256": "0"}
    assert {key([train, val]), key([train, other_set]), key([val]), key([])} == {"sirst-622"}
    fitted_on_val = val | {"role": "training", "dataset": "renamed"}
    assert {key([train, fitted_on_val]), key([train | {"sha256": "0"}]), key(None)} == {"sirst-41"}


def test_other_frames_masks_or_roles_are_other_protocols():
    records = [read_record(FIRST_RECORD) for _ in range(3)]
    records[0]["split"][0]["sha256"] = "0"
    records[1]["frames"]["false_negatives"][0] += 1
    records[2]["split"][0]["role"] = "val"
    protocols = set(map(identify_protocol, records))
    assert len({protocol.key for protocol in protocols if not protocol.is_named}) == 3


def test_resizing_keeps_depth_and_without_a_mask_the_size_to_return_to():
    results = ResizeFrame(8)(dict(img=np.full((5, 20, 3), 1000, "u2"), ori_shape=(5, 20)))
    np.testing.assert_allclose(results["img"], np.full((8, 8), 1000))
    assert results["ori_shape"] == (5, 20)
