"""Scoring a folder of any method's predictions."""

from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.counting import FrameCounts, count_frame
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.folders import NamedFiles
from mmseg_istd.io.images import IMAGE_SUFFIXES, prediction_scale, read_mask, read_probability
from mmseg_istd.io.splits import read_split_list


def count_folder(
    predictions: PathLike,
    masks: PathLike,
    *,
    split: PathLike | None = None,
    threshold: float = 0.5,
) -> list[FrameCounts]:
    """Count each frame, for ``compute_scores`` and ``compute_curves``.

    Args:
        predictions: Masks or probability maps, as images or ``.npy`` files named as the frames.
        masks: The ground truth.
        split: A list of the frames to score; by default every mask. A frame without a prediction
            is an error, because skipping it would flatter the method.
        threshold: A pixel is a target above this probability.
    """
    truths = NamedFiles(masks)
    names = truths.names if split is None else read_split_list(split, truths)
    if not names:
        raise InputError(f"{masks} holds no masks")
    truth_paths = truths.find(names, "mask")
    predicted_paths = NamedFiles(predictions, IMAGE_SUFFIXES | {".npy"}).find(names, "prediction")
    scale = prediction_scale(predicted_paths)
    frames = []
    for predicted_path, truth_path in zip(predicted_paths, truth_paths, strict=True):
        probability = read_probability(predicted_path, scale)
        try:
            truth = read_mask(truth_path, probability.shape)
        except InputError as error:
            raise InputError(f"cannot score {predicted_path}: {error}") from None
        frames.append(count_frame(probability, truth, threshold))
    return frames
