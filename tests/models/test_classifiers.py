import numpy as np
import pytest
import torch
from scipy.stats import rankdata
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from mmseg_istd.datasets.synthetic_scene import generate_land_cover
from mmseg_istd.errors import InputError
from mmseg_istd.models import JDQN, DeepMaxoutNetwork, MultimodalClassifier
from mmseg_istd.models.classifiers import AverageFusion, MajorityVoteFusion
from mmseg_istd.models.classifiers.dqn import DeepQNetwork, ReplayMemory
from mmseg_istd.models.classifiers.fusion import Maxout
from mmseg_istd.models.classifiers.jdqn import JaccardLayer
from mmseg_istd.models.classifiers.projection import BandProjection
from mmseg_istd.models.classifiers.recombination import Recombination
from mmseg_istd.models.classifiers.stages import PatchStatistics
from mmseg_istd.models.classifiers.training_pixels import spatial_folds
from tests.scene_helpers import SMALL_BRANCH, full_pipeline, scene_of, trained_classifier

SCENE, LABEL_MAP = generate_land_cover((24, 30), dict(hs=6, sar=2), 3)


def learn_three_states(dqn, steps, visible=None):
    """Train on three one-hot states, each its own class."""
    visible = torch.ones(2, 3, dtype=torch.bool) if visible is None else visible
    optimizer = torch.optim.SGD(dqn.online.parameters(), 1.0)
    for _ in range(steps):
        pixels = torch.randint(3, (32,))
        loss, _ = dqn.learn(pixels, torch.eye(3), torch.arange(3), torch.ones(3), visible)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def tabular_dqn(**options):
    return DeepQNetwork(3, 3, members=2, hidden_channels=(), state_noise=0, **options)


def test_q_values_reach_the_fixed_point_of_the_bellman_equation():
    dqn = tabular_dqn(discount=0.5, target_interval=10)
    learn_three_states(dqn, 250)
    # The best action earns 1 for ever, 1 / (1 - 0.5) = 2. Any other earns -1 + 0.5 * 2 = 0.
    torch.testing.assert_close(
        dqn(torch.eye(3)), 2 * torch.eye(3).expand(2, 3, 3), atol=0.02, rtol=0
    )


def test_target_network_changes_only_at_its_interval():
    dqn = tabular_dqn(target_interval=5)
    first = dqn.online[0].weight.detach().clone()
    learn_three_states(dqn, 5)
    fifth = dqn.online[0].weight.detach().clone()
    assert torch.equal(dqn.target[0].weight, first) and not torch.equal(fifth, first)
    learn_three_states(dqn, 1)
    assert torch.equal(dqn.target[0].weight, fifth)


def test_exploration_decays_and_sets_the_share_of_random_actions():
    dqn = tabular_dqn(exploration=(0.9, 0.3), exploration_steps=10)
    values = torch.tensor([1.0, 0, 0]).expand(2, 5000, 3)
    for steps, rate in [(0, 0.9), (5, 0.6), (50, 0.3)]:
        dqn.steps.fill_(steps)
        assert (dqn.act(values) != 0).float().mean() == pytest.approx(rate * 2 / 3, abs=0.02)


def test_replay_keeps_the_latest_transitions_whole():
    memory = ReplayMemory(capacity=4)
    for pixels in torch.arange(6).split(3):
        memory.push(pixels, pixels + 10, torch.stack([pixels + 20, pixels + 30]))
    pixels, following, actions = memory.sample(100)
    assert set(pixels.tolist()) == {2, 3, 4, 5}
    assert torch.equal(following, pixels + 10) and torch.equal(actions[1], pixels + 30)


@pytest.mark.parametrize("objective", ["q_learning", "cross_entropy"])
def test_a_member_learns_nothing_from_pixels_it_is_denied(objective):
    dqn = tabular_dqn(objective=objective)
    before = dqn.online[0].weight.detach().clone()
    learn_three_states(dqn, 3, visible=torch.tensor([[False, True, True], [True, True, False]]))
    changed = (dqn.online[0].weight != before).any(-1)
    assert changed.tolist() == [[False, True, True], [True, True, False]]


def test_a_member_learns_nothing_from_a_donor_it_is_denied():
    dqn = DeepQNetwork(4, 2, members=2, hidden_channels=(), state_noise=0)
    # Two pixels of one class. Each has its own channel in each of two modalities.
    states, labels = torch.eye(2).repeat(1, 2), torch.zeros(2, dtype=torch.long)
    recombine = Recombination(labels, torch.tensor([0, 0, 1, 1]), 1.0)
    visible = torch.tensor([[True, False], [True, True]])
    dqn.learn(torch.arange(2), states, labels, torch.ones(2), visible, recombine)[0].backward()
    learned = (dqn.online[0].weight.grad != 0).any(-1)
    assert learned.tolist() == [[True, False, True, False], [True] * 4]


def test_fusion_learns_from_values_that_are_not_memorised():
    generator = np.random.default_rng(0)
    scene = scene_of(noise=generator.normal(size=(8, 8, 32)))
    label_map = generator.integers(0, 2, (8, 8))
    options = dict(modalities=dict(noise=dict(bands=32, components=32)))
    model = trained_classifier(scene, label_map, 80, **options)
    seen = []
    model.fusion.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][:, 0].argmax(1)))
    model(scene, label_map, torch.arange(64), "loss")
    model(scene, label_map, torch.arange(64), "tensor")
    in_training, in_prediction = (np.mean(guess.numpy() == label_map.ravel()) for guess in seen)
    assert in_training < 0.7 < 0.8 < in_prediction


def test_every_fold_has_every_class():
    folds, labels = spatial_folds(LABEL_MAP, 4), LABEL_MAP[LABEL_MAP >= 0]
    assert len(set(zip(folds, labels, strict=True))) == 4 * 3


def test_jaccard_of_binary_features_is_that_of_sets():
    layer = JaccardLayer(4, 2)
    layer.fit(torch.tensor([[1.0, 1, 1, 0], [0, 0, 0, 1]]), torch.arange(2))
    found = layer(torch.tensor([[1.0, 1, 0, 1], [0, 0, 0, 0]]))
    torch.testing.assert_close(found, torch.tensor([[2 / 4, 1 / 3], [0, 0]]))


def test_jdqn_is_equation_39():
    widths = dict(spectrum=2, lvp=3, orb=4, moments=5)
    features = {name: torch.rand(6, width) for name, width in widths.items()}
    jdqn = JDQN(widths, 3, order=0.5)
    jdqn.fit(features, torch.arange(6) % 3)
    values = jdqn.dqn(features["spectrum"]).mean(0)
    values = values - values.mean(1, keepdim=True)
    torch.testing.assert_close(jdqn(features), 3 * values)  # The spectrum starts undrowned.

    weights = {name: torch.nn.init.normal_(w) for name, w in jdqn.projections.items()}
    z, z1, z2 = (
        torch.tensor(scale(features[k].double())).float() @ weights[k] for k in [*widths][1:]
    )
    u2 = torch.cat([jdqn.jaccard(features["moments"]), values], 1)
    z3 = u2 @ (weights["decision"] + 64 * 3 * torch.cat([torch.zeros(3, 3), torch.eye(3)]))
    torch.testing.assert_close(jdqn(features), z / 2 + z1 / 4 + z2 / 24 + z3 / 64)


def test_maxout_can_be_the_absolute_value():
    unit = Maxout(1, 1, pieces=2)
    unit.load_state_dict(dict(weight=torch.tensor([[1.0], [-1]]), bias=torch.zeros(2)))
    assert unit(torch.tensor([[-2.0], [3]])).tolist() == [[2], [3]]


def test_support_for_a_class_never_counts_against_it_unless_the_dmn_is_free():
    logits = torch.randn(200, 2, 3)
    more = logits + torch.tensor([[1.0, 0, 0], [0, 0, 0]])
    for per_class in (True, False):
        dmn = DeepMaxoutNetwork(2, 3, per_class=per_class)
        for weight in dmn.maxout.parameters():
            torch.nn.init.normal_(weight, std=2)
        assert (dmn(more)[:, 0] >= dmn(logits)[:, 0] - 1e-4).all() == per_class


def test_averaging_follows_the_sure_and_voting_the_many():
    probabilities = torch.tensor([[[0.98, 0.02], [0.4, 0.6], [0.45, 0.55]]])
    torch.testing.assert_close(
        AverageFusion(3, 2)(probabilities.log()).exp(), probabilities.mean(1)
    )
    votes = MajorityVoteFusion(3, 2)(probabilities.log()).exp()
    torch.testing.assert_close(votes, torch.tensor([[1 / 3, 2 / 3]]), atol=1e-3, rtol=0)
    tie = torch.tensor([[[0.6, 0.4], [0.1, 0.9], [0.5, 0.5]]])
    assert MajorityVoteFusion(3, 2)(tie.log()).argmax() == 1


def test_projection_is_whitened_pca_and_its_image_is_ranks():
    values = SCENE.modalities["hs"].values
    projection = BandProjection(6, components=3, whitening=1)
    projection.fit(values)
    maps = projection(values)
    expected = PCA(3, whiten=True).fit_transform(scale(values.reshape(-1, 6).astype(float)))
    np.testing.assert_allclose(np.sinh(maps["spectrum"]).reshape(-1, 3), expected, atol=1e-3)
    ranks = expected.argsort(0).argsort(0) / (len(expected) - 1)
    np.testing.assert_allclose(maps["image"].reshape(-1, 3), ranks, atol=0.01)


def test_unit_length_puts_shade_in_one_value_whatever_the_memory_order():
    values = np.abs(SCENE.modalities["hs"].values)
    projection = BandProjection(6, unit_length=True)
    projection.fit(values)
    lit, shaded = (
        np.sinh(projection(v)["spectrum"]) for v in (values, np.asfortranarray(values / 4))
    )
    np.testing.assert_allclose(lit - shaded - np.log(4) * projection.basis[6].numpy(), 0, atol=1e-4)


def test_log_scale_turns_shade_into_one_offset_whatever_the_unit():
    values = np.random.default_rng(0).uniform(1, 2, (20, 20, 4)).astype(np.float32)
    projection, in_other_unit = (BandProjection(4, log_scale=True) for _ in range(2))
    projection.fit(values)
    in_other_unit.fit(values * 1e4)
    lit, brighter = (np.sinh(projection(values * gain)["spectrum"]) for gain in (2, 8))
    offset = np.log(4) * projection.basis.sum(0).numpy()
    np.testing.assert_allclose(brighter - lit - offset, 0, atol=0.05)
    np.testing.assert_allclose(
        in_other_unit(values * 1e4)["spectrum"], projection(values)["spectrum"], atol=1e-3
    )


def test_min_detail_drops_a_cloudy_band():
    values = SCENE.modalities["hs"].values.copy()
    values[..., 2] = 50 * np.arange(30)
    values[5:9, 5:9] = np.nan
    projection = BandProjection(6, standardise=False, min_detail=0.3)
    projection.fit(values)
    assert (projection.basis.abs().amax(1) > 1e-6).tolist() == [True, True, False, True, True, True]
    with pytest.raises(InputError, match="no band reaches"):
        BandProjection(6, min_detail=2).fit(values)


@pytest.mark.parametrize("options", [{}, dict(log_scale=True), dict(unit_length=True)])
def test_min_deviation_drops_an_overcast_band_however_many_are_dead(options):
    deviations = [1, 0.3, 0.8, 50, 0, 0, 0, np.nan, np.nan]
    values = np.random.default_rng(0).normal(size=(20, 20, 9)) * deviations
    projection = BandProjection(9, min_deviation=0.5, keep_bands=True, **options)
    projection.fit(values)
    expected = [True, False, True, True] + [False] * 5
    assert (projection.basis[:9].abs().amax(1) > 1e-6).tolist() == expected
    assert (projection(values)["spectrum"].std((0, 1))[:9] > 1e-6).tolist() == expected
    with pytest.raises(InputError, match="no band reaches"):
        BandProjection(9, min_deviation=100, **options).fit(values)


@pytest.mark.parametrize("order", ["C", "F"])
def test_kept_bands_are_their_ranks_and_say_nothing_where_dropped_or_missing(order):
    values = np.random.default_rng(0).exponential(size=(30, 40, 5)).astype(np.float32)
    values[..., 1], values[..., 2], values[..., 3] = values[..., 1].round(), 7, np.nan
    values[:3, :, 4] = np.nan
    projection = BandProjection(5, keep_bands=True)
    projection.fit(values)
    table = values.reshape(-1, 5)
    ranks = (rankdata(table, axis=0, nan_policy="omit") - 0.5) / np.isfinite(table).sum(0)
    found = projection(np.asarray(values, order=order))["spectrum"].reshape(-1, 5)
    np.testing.assert_allclose(found, np.nan_to_num(ranks - 0.5) * 12**0.5, atol=0.02)


def test_prior_shift_is_bayes_rule_with_the_mapped_class_shares():
    truth = np.tile(np.arange(20) >= 16, (20, 1)).astype(int)
    scene = scene_of(height=truth + np.random.default_rng(0).normal(0, 0.05, truth.shape))
    model = trained_classifier(scene, np.where(np.arange(20) >= 12, truth, -1), 30)
    plain = model.classify(scene)
    model.prior_shift = 1
    gain = model.classify(scene) / plain
    # The labels are one to one, and the scene is four to one.
    np.testing.assert_allclose(gain[..., 0] / gain[..., 1], 4, rtol=0.1)


def test_smoothing_is_a_gaussian_mean_of_the_neighbours_with_data():
    truth = np.tile(np.arange(20) >= 10, (20, 1)).astype(int)
    height = truth + np.random.default_rng(0).normal(0, 0.4, truth.shape)
    height[5, 9] = np.nan
    scene = scene_of(height=height)
    labels = np.where(np.isnan(height), -1, truth)
    model = trained_classifier(scene, labels, 10)
    plain = model.classify(scene)
    model.smoothing = 1.0
    smooth = model.classify(scene)
    weights = np.exp(-np.square(np.mgrid[-3:4, -3:4]).sum(0) / 2)
    expected = np.nansum(plain[3:10, 7:14] * weights[..., None], axis=(0, 1))
    np.testing.assert_allclose(smooth[6, 10], expected / expected.sum(), atol=1e-6)
    assert np.isnan(smooth[5, 9]).all()
    (scored,) = model(scene, labels, torch.tensor([6 * 20 + 10]), mode="predict")
    np.testing.assert_allclose(scored["probabilities"], smooth[6, 10], atol=1e-6)


def test_scores_of_a_smoothed_map_follow_the_weights_the_scene_and_the_pixels():
    options = dict(diffusion_steps=3, smoothing=0.6)
    model, other = (trained_classifier(SCENE, LABEL_MAP, n, **options) for n in (1, 5))
    elsewhere, _ = generate_land_cover((24, 30), dict(hs=6, sar=2), 3, seed=1)

    def check(scene, pixels=(0, 372)):
        expected = model.classify(scene).reshape(-1, 3)[[*pixels]]
        found = model(scene, np.full((24, 30), -1), torch.tensor(pixels)).exp()
        np.testing.assert_allclose(found, expected, atol=1e-6)

    check(elsewhere)
    check(SCENE)
    check(SCENE, (0, 372, 719))
    model.load_state_dict(other.state_dict())
    check(SCENE)
    labelled = torch.from_numpy(np.flatnonzero(LABEL_MAP >= 0))
    model(SCENE, LABEL_MAP, labelled, "loss")["loss_fusion"].backward()
    torch.optim.SGD(model.parameters(), 1.0).step()
    check(SCENE)
    model.fusion = MajorityVoteFusion(2, 3)
    model.eval()
    check(SCENE)
    diffused, model.diffusion_steps = model.classify(SCENE), 0
    assert abs(diffused - model.classify(SCENE)).max() > 0.01


def test_batches_of_a_subset_score_the_surroundings_of_its_labels_once():
    model = trained_classifier(SCENE, LABEL_MAP, diffusion_steps=2)
    label_map, scored = np.full((24, 30), -1), []
    label_map[[5, 15], [5, 20]] = 0
    model.fusion.register_forward_pre_hook(lambda _, inputs: scored.append(len(inputs[0])))
    for pixel in np.flatnonzero(label_map >= 0):
        model(SCENE, label_map, torch.tensor([pixel]))
    assert sum(scored) == 2 * 5 * 5


def test_stages_keep_their_order_in_a_config_with_sorted_keys():
    pipeline = dict(sorted(full_pipeline().items()))
    model = MultimodalClassifier(dict(hs=3), 2, scene_pipeline=pipeline)
    assert list(model.stages) == list(full_pipeline()) != list(pipeline)


def test_patch_statistics_equal_those_of_a_cut_patch():
    image = np.random.default_rng(0).random((9, 9, 1), np.float32)
    found = PatchStatistics([5])({"image": image})["context"][4, 3]
    roughness = [
        abs(image[y, x] - image[y - 1 : y + 2, x - 1 : x + 2].mean())
        for y in range(2, 7)
        for x in range(1, 6)
    ]
    patch = image[2:7, 1:6]
    np.testing.assert_allclose(found, [patch.mean(), patch.std(), np.mean(roughness)], atol=1e-6)


@pytest.mark.parametrize("bands", [2, 601])
def test_spectrum_windows_average_the_pixels_with_data(bands):
    generator = np.random.default_rng(0)
    valid = generator.random((9, 9, 1)) < 0.7
    valid[:3, :3] = False
    spectrum = generator.normal(size=(9, 9, bands)).astype(np.float32) * valid
    maps = dict(image=spectrum, spectrum=spectrum, valid=valid)
    context = PatchStatistics([], spectrum_windows=[3])(maps)["context"]
    expected = spectrum[4:7, 3:6].mean((0, 1), where=valid[4:7, 3:6])
    np.testing.assert_allclose(context[[5, 1], [4, 1]], [expected, np.zeros(bands)], atol=1e-6)


@pytest.mark.parametrize("stage", list(full_pipeline()))
def test_each_stage_changes_the_features_and_can_be_switched_off(stage):
    pipelines = full_pipeline(), full_pipeline() | {stage: None}
    models = [trained_classifier(SCENE, LABEL_MAP, 1, scene_pipeline=p) for p in pipelines]
    on, off = (model.describe(SCENE)[0] for model in models)
    assert any(not np.array_equal(on[key], off.get(key)) for key in on)
    assert np.isfinite(models[1].classify(SCENE)).all()


@pytest.mark.parametrize(
    ("projection", "extras"),
    [
        (dict(unit_length=True), {}),
        (dict(unit_length=True, keep_bands=True), dict(diffusion_steps=2)),
        (dict(log_scale=True), dict(recombination=0.5)),
    ],
)
def test_awkward_data_just_works(projection, extras):
    generator = np.random.default_rng(0)
    truth = np.zeros((30, 30), int)
    truth[:, 15:], truth[:6, :6] = 1, 2
    hs = np.eye(3, 5)[truth] + generator.normal(0.5, 0.05, (30, 30, 5))
    sar = -20.0 + 3 * truth + generator.normal(0, 0.3, (30, 30))
    hs[..., 3], hs[..., 4], hs[12, 12] = 7, np.nan, 0  # Constant and dead bands, a black pixel.
    hs[20:25], sar[23:], sar[10, 10] = np.nan, np.nan, -1e9
    label_map = np.where((generator.random((30, 30)) < 0.3) & (truth < 2), truth, -1)
    label_map[[0, 1, 2, 3, 4, 5, 5], [0, 4, 2, 5, 1, 0, 5]] = 2  # A class with seven samples.
    scene = scene_of(hs=hs, sar=sar, flat=np.full((30, 30), 0.1))
    scene.modalities["flat"].values[23:25] = np.nan
    modalities = dict(hs=dict(bands=5, **projection), sar=1, flat=1)
    options = dict(modalities=modalities, scene_pipeline=full_pipeline(), joint_branch=True)
    probabilities = trained_classifier(scene, label_map, 60, **options, **extras).classify(scene)

    covered = np.ones((30, 30), bool)
    covered[23:25] = False
    np.testing.assert_array_equal(np.isfinite(probabilities).all(-1), covered)
    right = probabilities.argmax(-1) == truth
    assert all(right[covered & (truth == label)].mean() > 0.85 for label in range(3))


def test_whole_scene_equals_pixel_batches_and_the_state_dict_restores_it():
    model = trained_classifier(SCENE, LABEL_MAP, 2, scene_pipeline=full_pipeline())
    other, _ = generate_land_cover((50, 47), dict(hs=6, sar=2), 3, seed=1)
    restored = MultimodalClassifier(
        dict(hs=6, sar=2), 3, scene_pipeline=full_pipeline(), branch=SMALL_BRANCH
    )
    with pytest.raises(InputError, match="untrained"):
        restored.classify(other)
    restored.load_state_dict(model.state_dict())
    pixels = torch.tensor([0, 2047, 2048, 2349])
    expected = model(other, None, pixels).exp().detach()
    np.testing.assert_allclose(restored.classify(other).reshape(-1, 3)[pixels], expected, atol=1e-5)


def test_other_bands_or_stages_than_the_checkpoints_are_refused():
    model = trained_classifier(SCENE, LABEL_MAP, scene_pipeline=full_pipeline())
    with pytest.raises(InputError, match=r"takes the bands \{'hs': 6.*has \{'hs': 5"):
        model.classify(scene_of(hs=np.ones((4, 4, 5)), sar=np.ones((4, 4, 2))))
    for bands, pipeline, cause in [
        (dict(hs=5, sar=2), full_pipeline(), r"bands \[\['hs', 6\]"),
        (dict(hs=6, sar=2), full_pipeline() | {"kalman": None}, "scene_pipeline"),
    ]:
        other = MultimodalClassifier(bands, 3, scene_pipeline=pipeline, branch=SMALL_BRANCH)
        with pytest.raises(InputError, match=f"trained with the {cause}"):
            other.load_state_dict(model.state_dict())


@pytest.mark.parametrize("option", ["keep_bands", "log_scale"])
def test_weights_for_spectra_of_another_kind_are_refused(option):
    on, off = (MultimodalClassifier(dict(hs={"bands": 3, option: x}), 2) for x in (True, False))
    for model, other in [(on, off), (off, on)]:
        with pytest.raises(InputError, match=f"trained with the {option}"):
            model.load_state_dict(other.state_dict(), strict=False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (dict(num_classes=2), "3 classes"),
        (dict(recombination=0.5), "needs joint_branch"),
        (dict(recombination=None), "0 to 1"),
        (dict(modalities=dict(hs=dict(bands=6, keep_bands=[0, 1]))), "True or False"),
        (dict(modalities=dict(hs=dict(bands=6, min_deviation=-1))), "number from 0"),
        (dict(scene_pipeline=dict(patch=dict(type="PatchStatistics", spectrum_windows=3))), "list"),
        (dict(scene_pipeline=dict(patch=dict(type="PatchStatistics", windows=[3.0]))), "odd"),
        (dict(recombination=2, joint_branch=True), "0 to 1"),
        (dict(modalities=dict(hs=dict(bands=6, unit_length=True, log_scale=True))), "choose one"),
        (dict(diffusion_steps=2.5), "diffusion_steps"),
        (dict(diffusion_steps=10**6), "diffusion_steps"),
        (dict(branch=dict(order=1)), "order"),
        (dict(branch=dict(members=1)), "members"),
        (dict(branch=dict(discount=1)), "discount"),
        (dict(branch=dict(objective="sarsa")), "objective"),
        (dict(scene_pipeline=dict(patch=dict(type="PatchStatistics", windows=[4]))), "odd"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        trained_classifier(SCENE, LABEL_MAP, **options)
