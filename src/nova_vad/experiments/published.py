"""The results that the authors of NOVA published (arXiv 2609.06360). None was measured here.

Scores are in percent, with PE-Core-L-14-336; ± is over five banks.
"""

from nova_vad.settings import DEFAULT_MODEL

ENCODER = DEFAULT_MODEL
BENCHMARKS = {"ucf-crime": "UCF-Crime", "xd-violence": "XD-Violence"}

_COLUMNS = (("ucf-crime", "auc"), ("xd-violence", "auc"), ("xd-violence", "ap"))
_VARIANTS = {
    "Class names": ("66.85", "90.99", "77.94"),
    "Anomaly sentences": ("72.50 ± 2.09", "91.81 ± 0.71", "76.44 ± 2.37"),
    "Baseline": ("85.62 ± 1.41", "93.51 ± 0.48", "80.36 ± 1.51"),
    "NA": ("88.79 ± 0.50", "94.29 ± 0.45", "84.33 ± 1.60"),
    "VNA": ("86.99 ± 1.03", "94.08 ± 0.41", "80.47 ± 1.45"),
    "MAS": ("86.73 ± 1.27", "91.54 ± 0.23", "72.88 ± 0.64"),
    "NA + VNA": ("89.54 ± 0.45", "94.85 ± 0.30", "84.65 ± 1.35"),
    "NA + MAS": ("89.34 ± 0.61", "91.07 ± 0.36", "72.96 ± 0.66"),
    "VNA + MAS": ("87.54 ± 1.00", "94.65 ± 0.29", "82.40 ± 0.91"),
    "NA + VNA + MAS": ("89.86 ± 0.43", "95.07 ± 0.33", "84.82 ± 0.56"),
}
OTHER_SYSTEMS = {
    "ASK-Hint": ("89.83", "90.31", ""),
    "Flashback": ("87.29", "90.54", "75.13"),
    "PANDA": ("84.89", "", "70.16"),
    "VADTree": ("84.74", "90.55", "68.85"),
    "EventVAD": ("82.03", "87.51", "64.04"),
    "LAVAD": ("80.28", "85.36", "62.01"),
}
# UCF-Crime's AUC, by parameter: the variant that was swept, and each value's result.
_SWEEPS = {
    "sentences_per_side": ("NA", {10: "87.53", 20: "88.64", 40: "89.07", 100: "89.22"}),
    "warmup_samples": (
        "NA + VNA + MAS",
        {8: "89.76", 16: "89.88", 24: "89.87", 32: "89.86", 48: "89.72", 64: "89.49"},
    ),
}
# On UCF-Crime, as cosines and one fraction.
GEOMETRY = {
    "centroids_without_na": "0.904",
    "centroids": "0.844",
    "anchor": "0.969",
    "normal_sentences": "0.167",
    "anomaly_nearer": "0.9429",
}


def get_results(system: str, benchmark: str | None) -> dict[str, str]:
    """Look up the published results of a variant or of another system.

    Args:
        system: A `Variant.published_name` or a key of `OTHER_SYSTEMS`.
        benchmark: A key of `BENCHMARKS`, or None for any other dataset.

    Returns:
        The published text by metric, which is empty if nothing was published.
    """
    cells = (_VARIANTS | OTHER_SYSTEMS).get(system, ())
    return {
        metric: cell
        for (dataset, metric), cell in zip(_COLUMNS, cells, strict=False)
        if dataset == benchmark and cell
    }


def get_sweep_results(
    parameter: str, value: object, variant: str, benchmark: str | None
) -> dict[str, str]:
    """Look up a published point of a sweep.

    Args:
        parameter: The swept parameter.
        value: Its value.
        variant: The `published_name` of the variant that is swept here.
        benchmark: A key of `BENCHMARKS`, or None for any other dataset.

    Returns:
        The published text by metric. It names the authors' variant if that is not `variant`.
    """
    swept_variant, values = _SWEEPS.get(parameter, ("", {}))
    if benchmark != "ucf-crime" or not isinstance(value, int) or value not in values:
        return {}
    return {
        "auc": values[value] + ("" if swept_variant == variant else f" (variant {swept_variant})")
    }
