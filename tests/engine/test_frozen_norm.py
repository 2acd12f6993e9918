from itertools import pairwise

import pytest
import torch
from mmengine.hooks import Hook

from mmseg_istd.apis.training import train
from mmseg_istd.engine import FrozenNormHook
from mmseg_istd.errors import InputError


def test_statistics_stop_and_scales_go_on_through_mining_and_validation(tiny_config):
    means, scales = [], []

    class Watch(Hook):
        def after_train_iter(self, runner, **_):
            norm = next(m for m in runner.model.modules() if isinstance(m, torch.nn.BatchNorm2d))
            means.append(norm.running_mean.clone())
            scales.append(norm.weight.detach().clone())

    hooks = [dict(type="FalseAlarmMiningHook", interval=4), dict(type="FrozenNormHook", share=0.5)]
    train(tiny_config({"custom_hooks": hooks, "train_cfg.val_interval": 5}), hooks=[Watch()])
    assert [torch.equal(*pair) for pair in pairwise(means)] == [False] * 2 + [True] * 3
    assert not any(torch.equal(*pair) for pair in pairwise(scales))


def test_a_share_in_percent_is_refused():
    with pytest.raises(InputError, match="0 to 1"):
        FrozenNormHook(30)
