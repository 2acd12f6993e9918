import numpy as np
import pytest
from mmengine.hooks import Hook
from mmseg.registry import DATASETS

from mmseg_istd.apis.training import train
from mmseg_istd.engine.checkpoints import last_checkpoint, read_checkpoint
from mmseg_istd.engine.mining_hook import find_false_alarms


def test_false_alarms_touch_no_target_and_come_strongest_first():
    probability, truth = np.zeros((30, 30), "f4"), np.zeros((30, 30), bool)
    probability[2, 3], probability[20:23, 10:13], probability[25, 25] = 0.9, 0.3, 0.05
    probability[10, 10:20], truth[10, 19] = 1, True
    assert find_false_alarms(probability, truth, 0.1).tolist() == [[21, 11], [2, 3]]


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_mined_points_reach_loader_processes_and_survive_resuming(tiny_config):
    class Watch(Hook):
        def before_train_iter(self, runner, data_batch, **_):
            known.append(max(len(s.false_alarms) for s in data_batch["data_samples"]))

    options = {
        "train_cfg.max_iters": 9,
        "train_cfg.val_interval": 9,
        "train_dataloader.num_workers": 1,
        # Everything is above this threshold, so each target-free frame has one false alarm.
        "custom_hooks.0.threshold": 0.0,
        "train_dataloader.batch_size": 8,
        "train_dataloader.dataset.pipeline.7.meta_keys": ["false_alarms"],
    }
    known = []
    work_dir = train(tiny_config(options), hooks=[Watch()])
    assert max(known[:4]) == 0 and max(known[4:]) > 0

    before = read_checkpoint(last_checkpoint(work_dir))["false_alarms"]
    train(tiny_config({**options, "train_cfg.max_iters": 10}), resume=True)
    assert read_checkpoint(last_checkpoint(work_dir))["false_alarms"].equal(before)


def test_bounded_passes_reach_every_frame_of_several_data_sets(tiny_config):
    config = tiny_config({"custom_hooks.0": dict(interval=2, max_frames=25, threshold=0.0)})
    config.custom_hooks[0].type = "FalseAlarmMiningHook"
    one = config.train_dataloader.dataset
    parts = [one, dict(type="RepeatDataset", times=2, dataset=one)]
    config.train_dataloader.dataset = dict(type="ConcatDataset", datasets=parts)
    points = read_checkpoint(last_checkpoint(train(config)))["false_alarms"]
    scenes = DATASETS.build(one)
    is_empty = [not scenes.load_frame(index)["gt_seg_map"].any() for index in range(len(scenes))]
    assert any(is_empty) and (points[..., 0] >= 0).sum(1).tolist() == 2 * is_empty
