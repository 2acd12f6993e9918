import numpy as np
import pytest
import torch
from mmengine.dataset import pseudo_collate
from mmseg.registry import MODELS

from mmseg_istd.datasets import ISTDDataset
from mmseg_istd.evaluation.istd_metric import target_probability
from tests.helpers import randomize, write_frames


@pytest.fixture
def predict(tiny_config, tmp_path):
    write_frames(tmp_path, ["a"])
    config = tiny_config()

    def run(model, pipeline):
        with torch.no_grad():
            return model.test_step(pseudo_collate([ISTDDataset(tmp_path, pipeline=pipeline)[0]]))[0]

    def both(model):
        averaged = MODELS.build(dict(config.tta_model, module=model.eval()))
        return run(model, config.test_pipeline), run(averaged, config.tta_pipeline)

    return both


def test_tta_of_a_constant_model_equals_the_model(tiny_config, predict):
    model = MODELS.build(tiny_config().model)
    torch.nn.init.zeros_(model.decode_head.conv_seg.weight)
    torch.nn.init.constant_(model.decode_head.conv_seg.bias, -4)
    single, averaged = predict(model)
    torch.testing.assert_close(averaged.seg_logits.data, single.seg_logits.data)
    assert not averaged.pred_sem_seg.data.any()
    assert averaged.gt_sem_seg.data.equal(single.gt_sem_seg.data)


@pytest.mark.filterwarnings("ignore:For binary segmentation")
@pytest.mark.parametrize("channels", [1, 2])
def test_scores_are_the_mean_of_the_views(tiny_config, predict, tmp_path, channels):
    config = tiny_config()
    if channels == 2:
        config.model.decode_head = dict(
            type="FCNHead", in_channels=8, channels=8, in_index=0, num_classes=2
        )
    model = randomize(MODELS.build(config.model))
    _, averaged = predict(model)

    x = ISTDDataset(tmp_path, pipeline=config.test_pipeline)[0]["inputs"][None]
    with torch.no_grad():
        views = torch.cat([model(x.flip(axes)).flip(axes) for axes in ([], [2], [3])])
    expected = (views.sigmoid() if channels == 1 else views.softmax(1))[:, -1].mean(0)
    np.testing.assert_allclose(target_probability(averaged.seg_logits.data), expected, atol=1e-6)
