import numpy as np
import pytest
import torch

from mmseg_istd.models.classifiers.recombination import Recombination
from tests.scene_helpers import SMALL_BRANCH, scene_of, trained_classifier


@pytest.mark.parametrize("share", [0.3, 1.0])
def test_modalities_come_whole_from_the_same_class_and_only_to_members_that_may_see_them(share):
    labels = torch.tensor([2, 0, 2, 3, 0, 2, 2])
    owners = torch.tensor([0, 1, 2, 1, 0])
    states = torch.arange(7.0)[:, None].expand(7, 5)  # Each value names its pixel.
    visible = torch.rand(3, 7) < 0.7
    pixels = torch.arange(7).repeat(1000)
    mixed, allowed = Recombination(labels, owners, share)(pixels, states, visible)
    sources = mixed.long()
    assert torch.equal(sources[:, 0], pixels) and torch.equal(sources[:, 4], pixels)
    assert torch.equal(sources[:, 1], sources[:, 3])
    assert (labels[sources] == labels[pixels, None]).all()
    assert torch.equal(allowed, visible[:, sources].all(-1))
    found = sources[pixels == 0, 2].bincount(minlength=7) / 1000
    expected = share * (labels == 2) / 4 + (1 - share) * (torch.arange(7) == 0)
    torch.testing.assert_close(found, expected, atol=0.05, rtol=0)


@pytest.mark.parametrize(("share", "learns_pairs"), [(0, True), (1, False)])
def test_recombination_hides_which_values_of_two_modalities_came_together(share, learns_pairs):
    generator = np.random.default_rng(0)
    first, second = generator.integers(0, 2, (2, 16, 16))
    truth = first ^ second
    scene = scene_of(a=first + generator.normal(0, 0.02, (16, 16)), b=second.astype(float))
    options = dict(branch=SMALL_BRANCH, joint_branch=True, recombination=share)
    model = trained_classifier(scene, truth, 80, **options)
    assert ((model.classify(scene).argmax(-1) == truth).mean() > 0.9) == learns_pairs


def test_each_channel_of_the_joint_state_moves_with_its_modality():
    generator = np.random.default_rng(0)
    scene = scene_of(a=generator.normal(size=(8, 8, 3)), b=generator.normal(size=(8, 8, 2)))
    model = trained_classifier(
        scene,
        generator.integers(0, 2, (8, 8)),
        1,
        scene_pipeline=dict(patch=dict(type="PatchStatistics", windows=[3])),
        branch=SMALL_BRANCH | dict(patch_encoder=dict(size=3)),
        joint_branch=True,
        recombination=1,
    )
    training = model._training
    for index in range(2):
        own = training.states[-1][:, training.recombination.owners == index]
        torch.testing.assert_close(own, training.states[index])
