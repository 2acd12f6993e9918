"""Statistics over repeated runs of several variants: intervals, Eq. 49 and the ANOVA."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

Scores = Mapping[str, float]


def compare_variants(runs: Mapping[str, Sequence[Scores]]) -> dict[str, Any]:
    """Summarise each variant's runs, and test whether their ``OA`` differs.

    Returns:
        Under ``variants``, each figure's mean, the half-width of the 95% interval of ``OA`` and
        ``AA``, and ``MSE`` and ``RMSE`` min-max normalised across the variants. Under ``anova``,
        the one-way analysis of variance. What too few runs leave undefined is NaN.
    """
    columns = {
        name: {key: np.array([run[key] for run in repeats], float) for key in repeats[0]}
        for name, repeats in runs.items()
    }
    variants = {
        name: {key: float(values.mean()) for key, values in figures.items()}
        | {f"{key}_ci95": _half_interval(figures[key]) for key in ("OA", "AA")}
        for name, figures in columns.items()
    }
    for key in ("MSE", "RMSE"):
        means = [summary[key] for summary in variants.values()]
        for summary in variants.values():
            span = max(means) - min(means)
            summary[f"{key}_normalised"] = (summary[key] - min(means)) / span if span else np.nan
    return {"variants": variants, "anova": _anova([figures["OA"] for figures in columns.values()])}


def _half_interval(values: np.ndarray) -> float:
    if len(values) < 2:
        return np.nan
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))


def _anova(groups: list[np.ndarray]) -> dict[str, float]:
    pooled = np.concatenate(groups)
    between, within = len(groups) - 1, len(pooled) - len(groups)
    f_value, p_value = stats.f_oneway(*groups) if between and within else (np.nan, np.nan)
    return {
        "sum_of_squares": float(sum(len(g) * (g.mean() - pooled.mean()) ** 2 for g in groups)),
        "df_between": between,
        "df_within": within,
        "F": float(f_value),
        "p": float(p_value),
    }
