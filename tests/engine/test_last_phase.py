import pytest
from mmengine.hooks import Hook

from mmseg_istd.apis.training import train
from mmseg_istd.errors import InputError


def test_a_transform_stops_for_the_last_share_of_the_run(tiny_config):
    class Watch(Hook):
        def before_train_iter(self, runner, data_batch, **_):
            is_cropped.append(data_batch["inputs"][0].shape == (1, 40, 40))

    is_cropped = []
    hook = dict(type="LastPhaseHook", share=0.5, without="RandomTargetCrop")
    train(tiny_config({"custom_hooks": [hook]}), hooks=[Watch()])
    # The batch of the step that stops it is already drawn.
    assert is_cropped == [True] * 4 + [False] * 2


def test_a_transform_that_is_not_in_the_pipeline_is_named(tiny_config):
    with pytest.raises(InputError, match="RandomRotate"):
        train(tiny_config({"custom_hooks": [dict(type="LastPhaseHook", without=["RandomRotate"])]}))
