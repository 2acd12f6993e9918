"""The whole classifier: scene pipeline, a JDQN for each modality, and their fusion."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import torch
from mmengine.model import BaseModel
from mmseg.registry import MODELS, TRANSFORMS
from scipy import ndimage
from torch import Tensor, nn

from mmseg_istd.errors import InputError
from mmseg_istd.io.rasters import Scene
from mmseg_istd.models.classifiers.jdqn import JDQN, TEXTURES, Features
from mmseg_istd.models.classifiers.patches import PATCH_SIZE, cut_patches
from mmseg_istd.models.classifiers.projection import BandProjection
from mmseg_istd.models.classifiers.smoothing import diffuse, smooth
from mmseg_istd.models.classifiers.stages import Maps, add_context
from mmseg_istd.models.classifiers.training_pixels import TrainingPixels

FORMAT_VERSION = 1
_CHUNK_PIXELS = 2048
_PRIOR_PIXELS = 8192
_MAX_SMOOTHING, _MAX_DIFFUSION_STEPS = 32, 1000
_PAPER_ORDER = ("patch", "kalman", "meyer", "deepjoint", "lvp", "orb", "moments")
_KEPT_MAPS = ("spectrum", "context", *TEXTURES, "valid")


@dataclass(frozen=True)
class _MappedPixels:
    """A scene's ``(H * W, classes)`` probabilities, which hold where ``is_known``."""

    scene: Scene
    is_known: np.ndarray
    probabilities: np.ndarray


@MODELS.register_module()
class MultimodalClassifier(BaseModel):
    """Classify each pixel of co-registered rasters.

    Every member of a DQN is denied one spatial fold of the training pixels. Eq. 39 and the fusion
    learn from each pixel's values according to the member that was denied it, so they see the
    errors of new ground and not memorised answers. Prediction averages the members.

    Args:
        modalities: Each modality's band count, or its options for :class:`BandProjection`.
        num_classes: The number of classes.
        scene_pipeline: Named transforms in the order they run; ``None`` switches one off.
        branch: The config of each modality's :class:`JDQN`.
        fusion: The config of the fusion.
        joint_branch: Add a JDQN that sees the features of all modalities.
        recombination: How often that branch trains on modalities from different pixels of a class.
        prior_shift: How far to move the class priors from those of the training labels (0) to
            the scene's own as the model maps it (1). It raises overall accuracy at the cost of
            rare classes, when the labels were drawn in equal numbers from an unequal scene.
        smoothing: Deviation, in pixels, of a Gaussian that averages neighbours' probabilities.
        diffusion_steps: Rounds of sharing probabilities between neighbours that look alike.
    """

    recipe: Tensor
    fitted: Tensor
    label_counts: Tensor

    def __init__(
        self,
        modalities: Mapping[str, int | Mapping[str, Any]],
        num_classes: int,
        *,
        scene_pipeline: Mapping[str, dict | None] | None = None,
        branch: dict | None = None,
        fusion: dict | None = None,
        joint_branch: bool = False,
        recombination: float = 0.0,
        prior_shift: float = 0.0,
        smoothing: float = 0.0,
        diffusion_steps: int = 0,
        data_preprocessor: dict | None = None,
    ) -> None:
        super().__init__(data_preprocessor)
        if not modalities:
            raise InputError("modalities must name at least one modality and its band count")
        if not 0 <= smoothing <= _MAX_SMOOTHING:
            raise InputError(f"smoothing must lie in 0 to {_MAX_SMOOTHING} pixels, got {smoothing}")
        if not isinstance(diffusion_steps, int) or not 0 <= diffusion_steps <= _MAX_DIFFUSION_STEPS:
            raise InputError(
                f"diffusion_steps must be a whole number from 0 to {_MAX_DIFFUSION_STEPS}, "
                f"got {diffusion_steps!r}"
            )
        self.smoothing, self.diffusion_steps = smoothing, diffusion_steps
        self.names, self.num_classes = list(modalities), num_classes
        self.joint_branch = joint_branch and len(modalities) > 1
        if not isinstance(recombination, int | float) or not 0 <= recombination <= 1:
            raise InputError(f"recombination must lie in 0 to 1, got {recombination!r}")
        if recombination and not self.joint_branch:
            raise InputError("recombination needs joint_branch=True and two or more modalities")
        self.recombination, self.prior_shift = recombination, prior_shift
        encoder = (branch or {}).get("patch_encoder")
        self.patch_size = None if encoder is None else encoder.get("size", PATCH_SIZE)
        projections = nn.ModuleList(
            BandProjection(**options) if isinstance(options, Mapping) else BandProjection(options)
            for options in modalities.values()
        )
        self.projections = cast(list[BandProjection], projections)
        self.bands = {n: p.bands for n, p in zip(self.names, self.projections, strict=True)}
        steps = _in_running_order(scene_pipeline or {})
        self.stages = {name: TRANSFORMS.build(stage) for name, stage in steps.items()}
        # The pipeline decides the width of each feature, so ask it with a one-pixel scene.
        probes = [
            self._describe(p, np.zeros((1, 1, p.bands), np.float32)) for p in self.projections
        ]
        branches = nn.ModuleList(
            MODELS.build(
                {"type": "JDQN", **(branch or {})},
                default_args={
                    "in_channels": {key: value.shape[-1] for key, value in features.items()},
                    "num_classes": num_classes,
                },
            )
            for features in self._gather(probes, np.array([0]))
        )
        self.branches = cast(list[JDQN], branches)
        self.fusion = MODELS.build(
            {"type": "DeepMaxoutNetwork", **(fusion or {})},
            default_args={"num_modalities": len(self.branches), "num_classes": num_classes},
        )
        recipe = {
            "version": FORMAT_VERSION,
            "bands": list(self.bands.items()),
            "unit_length": [projection.unit_length for projection in self.projections],
            "scene_pipeline": list(steps.values()),
        }
        if self.patch_size is not None:
            recipe["patch_size"] = self.patch_size
        for option in ("keep_bands", "log_scale"):
            if any(chosen := [getattr(projection, option) for projection in self.projections]):
                recipe[option] = chosen
        self.register_buffer("recipe", torch.tensor(list(json.dumps(recipe).encode())).byte())
        self.register_buffer("fitted", torch.tensor(False))
        self.register_buffer("label_counts", torch.ones(num_classes))
        self._described: tuple[Scene, list[Maps]] | None = None
        self._training: TrainingPixels | None = None
        self._mapped: _MappedPixels | None = None

    def train(self, mode: bool = True) -> Self:
        self._mapped = None  # Every validation and test begins here, with new weights.
        return super().train(mode)

    def forward(
        self, scene: Scene, label_map: np.ndarray, pixels: Tensor, mode: str = "tensor"
    ) -> Any:
        """Run on a batch of :class:`MultimodalSceneDataset`.

        Args:
            label_map: ``(H, W)`` class indices of the batch's subset, negative elsewhere.
            pixels: ``(N,)`` row-major positions in the scene.
            mode: ``'loss'`` gives a dict of losses, ``'tensor'`` ``(N, classes)``
                log-probabilities, and ``'predict'`` a dict for each pixel.
        """
        if mode == "loss":
            self._mapped = None
            return self._training_pixels(scene, label_map).losses(pixels, self.fusion)
        positions = pixels.cpu().numpy()
        if self.smoothing or self.diffusion_steps:
            probabilities = self._from_map(scene, label_map, positions)
            scores = torch.from_numpy(probabilities).to(self.fitted.device).log()
        else:
            maps = self.describe(scene)
            scores = self._score(maps, positions, self._prior_offsets(maps))
        if mode == "tensor":
            return scores
        pairs = zip(scores.detach().exp().cpu().numpy(), label_map.flat[positions], strict=True)
        return [{"probabilities": row, "label": int(label)} for row, label in pairs]

    def fit(self, scene: Scene, label_map: np.ndarray) -> None:
        """Fit scaling, components and prototypes. The first training step does so by itself."""
        self._check_bands(scene)
        for name, projection in zip(self.names, self.projections, strict=True):
            try:
                projection.fit(scene.modalities[name].values)
            except InputError as error:
                raise InputError(f"modality {name!r} cannot be used: {error}") from error
        self.fitted.fill_(True)
        self._described = self._training = self._mapped = None
        positions, labels = self._labelled(label_map)
        self.label_counts.copy_(labels.bincount(minlength=self.num_classes))
        tables = self._gather(self.describe(scene), positions)
        for index, (branch, features) in enumerate(zip(self.branches, tables, strict=True)):
            valid = features["valid"].any(-1)
            if not valid.any():
                raise InputError(
                    f"modality {self.names[index]!r} has no data at any training pixel"
                )
            branch.fit({key: value[valid] for key, value in features.items()}, labels[valid])

    def describe(self, scene: Scene) -> list[Maps]:
        """Run the pipeline on each modality. The latest scene's maps are cached."""
        if self._described is None or self._described[0] is not scene:
            if not self.fitted:
                raise InputError("the classifier is untrained. Train it or load a checkpoint")
            self._check_bands(scene)
            self._described = None  # Free the old maps before making new ones.
            pairs = zip(self.names, self.projections, strict=True)
            self._described = (
                scene,
                [self._describe(p, scene.modalities[n].values) for n, p in pairs],
            )
        return self._described[1]

    @torch.no_grad()
    def classify(self, scene: Scene, only: np.ndarray | None = None) -> np.ndarray:
        """``(H, W, classes)`` probabilities of a whole scene, NaN where no modality has data.

        With ``only``, just the pixels at these row-major positions are valid.
        """
        maps = self.describe(scene)
        positions, offsets = _covered(maps), self._prior_offsets(maps)
        radius = math.ceil(3 * self.smoothing)
        if only is not None:
            is_wanted = np.zeros(scene.shape, bool)
            is_wanted.flat[only] = True
            is_needed = ndimage.maximum_filter(is_wanted, 2 * (radius + self.diffusion_steps) + 1)
            positions = positions[is_needed.flat[positions]]
        probabilities = np.full((np.prod(scene.shape), self.num_classes), np.nan, np.float32)
        for start in range(0, len(positions), _CHUNK_PIXELS):
            chunk = positions[start : start + _CHUNK_PIXELS]
            probabilities[chunk] = self._score(maps, chunk, offsets).exp().cpu().numpy()
        probabilities = probabilities.reshape(*scene.shape, -1)
        if self.diffusion_steps:
            probabilities = diffuse(probabilities, maps, self.diffusion_steps)
        return smooth(probabilities, self.smoothing, radius) if radius else probabilities

    def trace(self, scene: Scene) -> dict[str, dict[str, np.ndarray]]:
        """For each modality, an ``(H, W)`` view of its input and of what each stage makes."""
        self._check_bands(scene)
        views = {}
        for name, projection in zip(self.names, self.projections, strict=True):
            maps = projection(scene.modalities[name].values)
            views[name] = {"input": maps["image"][..., 0]}
            for stage_name, stage in self.stages.items():
                maps = stage(maps)
                views[name][stage_name] = maps[stage.shown][..., 0].copy()
        return views

    def _from_map(self, scene: Scene, label_map: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """A pixel depends on its surroundings, so all batches of a subset read one map."""
        mapped = self._mapped
        if mapped is None or mapped.scene is not scene or not mapped.is_known[positions].all():
            is_wanted = label_map.ravel() >= 0
            is_wanted[positions] = True
            table = self.classify(scene, np.flatnonzero(is_wanted)).reshape(-1, self.num_classes)
            mapped = self._mapped = _MappedPixels(scene, is_wanted, table)
        return mapped.probabilities[positions]

    def _score(self, maps: list[Maps], positions: np.ndarray, offsets: Tensor | float) -> Tensor:
        """``(N, classes)`` log-probabilities of the given pixels."""
        pairs = zip(self.branches, self._gather(maps, positions), strict=True)
        logits = [branch(rows) * rows["valid"].any(-1, keepdim=True) for branch, rows in pairs]
        return (self.fusion(torch.stack(logits, dim=1)) + offsets).log_softmax(-1)

    @torch.no_grad()
    def _prior_offsets(self, maps: list[Maps]) -> Tensor | float:
        if not self.prior_shift or not len(covered := _covered(maps)):
            return 0.0
        sample = np.random.default_rng(0).choice(covered, _PRIOR_PIXELS)
        mapped = self._score(maps, sample, 0.0).argmax(-1).bincount(minlength=self.num_classes)
        return self.prior_shift * ((mapped + 1) / (self.label_counts + 1)).log()

    def _describe(self, projection: BandProjection, values: np.ndarray) -> Maps:
        maps = unfiltered = projection(values)
        for stage in self.stages.values():
            maps = stage(maps)
        if maps["image"] is not unfiltered["image"]:
            maps = add_context(maps, maps["image"])
        return {key: np.ascontiguousarray(maps[key]) for key in _KEPT_MAPS if key in maps}

    def _gather(self, maps: list[Maps], positions: np.ndarray) -> list[Features]:
        """Each branch's features at the given pixels."""
        device = self.projections[0].mean.device
        tables = [
            {
                key: torch.from_numpy(value.reshape(-1, value.shape[-1])[positions]).to(device)
                for key, value in modality.items()
            }
            for modality in maps
        ]
        if self.patch_size is not None:
            for table, modality in zip(tables, maps, strict=True):
                patches = cut_patches(modality["spectrum"], positions, self.patch_size)
                table["patch"] = torch.from_numpy(patches).to(device)
        if self.joint_branch:
            tables.append({key: torch.cat([t[key] for t in tables], dim=-1) for key in tables[0]})
        return [*tables]

    def _labelled(self, label_map: np.ndarray) -> tuple[np.ndarray, Tensor]:
        if label_map.max() >= self.num_classes:
            raise InputError(
                f"the labels have {label_map.max() + 1} classes, but the model's num_classes is "
                f"{self.num_classes}"
            )
        positions = np.flatnonzero(label_map >= 0)
        return positions, torch.as_tensor(label_map.flat[positions]).long().to(self.fitted.device)

    def _training_pixels(self, scene: Scene, label_map: np.ndarray) -> TrainingPixels:
        if not self.fitted:
            self.fit(scene, label_map)
        if self._training is None or self._training.label_map is not label_map:
            positions, labels = self._labelled(label_map)
            tables = self._gather(self.describe(scene), positions)
            for branch in self.branches:
                branch.dqn.replay.rows = None  # They index another set of pixels.
            self._training = TrainingPixels(
                label_map, labels, self.branches, tables, self.recombination
            )
        return self._training

    def _check_bands(self, scene: Scene) -> None:
        found = {name: raster.values.shape[-1] for name, raster in scene.modalities.items()}
        if found != self.bands:
            raise InputError(f"the model takes the bands {self.bands}, but the scene has {found}")

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *arguments: Any) -> None:
        # Weights can fit in shape and still have been trained on other features.
        if (stored := state_dict.get(f"{prefix}recipe")) is None:
            raise InputError("the checkpoint is not of a MultimodalClassifier")
        ours, theirs = (json.loads(bytes(recipe.tolist())) for recipe in (self.recipe, stored))
        for key in ours | theirs:
            if theirs.get(key) != ours.get(key):
                raise InputError(
                    f"the checkpoint was trained with the {key} {theirs.get(key)}, but this model "
                    f"has {ours.get(key)}"
                )
        self._described = self._training = self._mapped = None
        state_dict[f"{prefix}recipe"] = self.recipe
        super()._load_from_state_dict(state_dict, prefix, *arguments)


def _in_running_order(pipeline: Mapping[str, dict | None]) -> dict[str, dict]:
    """Drop the stages that are off, and undo the sorting of keys in a config dumped elsewhere."""
    names = list(pipeline)
    if names == sorted(names) and set(names) <= set(_PAPER_ORDER):
        names.sort(key=_PAPER_ORDER.index)
    return {name: stage for name in names if (stage := pipeline[name])}


def _covered(maps: list[Maps]) -> np.ndarray:
    """The positions at which any modality has data."""
    return np.flatnonzero(np.any([modality["valid"] for modality in maps], axis=0))
