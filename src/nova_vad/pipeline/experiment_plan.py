"""What an experiment needs from the workflow, determined and checked before any job runs."""

from collections.abc import Iterable
from contextlib import suppress

from nova_vad.banks.bank import read_bank
from nova_vad.datasets.names import find_video
from nova_vad.errors import NovaError
from nova_vad.experiments.sweeps import get_method_name, get_paper_sweeps, plan_sweeps
from nova_vad.experiments.variants import (
    TITLES,
    Comparison,
    Variant,
    check_pool_sizes,
    list_transforms,
    list_variants,
    plan_variants,
)
from nova_vad.pipeline import stage_inputs
from nova_vad.pipeline.bank_files import BankFile
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.keys import get_stage_settings
from nova_vad.pipeline.sampling import build_sampling_id
from nova_vad.settings import NOVA, Settings
from nova_vad.utils.files import compute_digest, read_json

PoolSizes = dict[str, tuple[int, int]]  # the numbers of anomaly and normal sentences, by category
NO_COUNTERPART_NOTE = (
    "Variants without NA are left out: your banks have no counterpart without NA, and an "
    "unrelated bank would not isolate its effect. List one under “banks_without_na”, or use "
    "“generate”. Your banks count as NA, however they were written."
)
REFERENCE_NOTE = (
    "The method reference is left out, since it is not zero-shot. Its row is in metrics.csv."
)


class ExperimentPlan:
    """The variants that one experiment compares on one dataset.

    Args:
        dataset: The dataset.
        name: The experiment's target, such as `ablation`.

    Attributes:
        comparisons: The experiment's tables.
        variants: The distinct variants to score.
        omission_notes: Which variants the dataset cannot give, and why.

    Raises:
        NovaError: A sweep is invalid, or exceeds a bank's pools.
    """

    def __init__(self, dataset: Dataset, name: str) -> None:
        self.dataset, self.name = dataset, name
        self.omission_notes: list[str] = []
        if _omits_reference(dataset, name):
            self.omission_notes.append(REFERENCE_NOTE)
        self.comparisons = self._plan_sweeps() if name == "sweeps" else self._plan_comparisons()
        self.variants = list_variants(self.comparisons)

    def _plan_sweeps(self) -> list[Comparison]:
        config, sizes_by_bank = self.dataset.config, self._count_sentences()
        sweeps, grids = config.experiments.sweeps, config.experiments.grids
        if not sweeps and not grids:
            pool_sizes = (size for sizes in sizes_by_bank.values() for size in sizes.values())
            sweeps = get_paper_sweeps(config.method, min(map(min, pool_sizes)))
        comparisons = plan_sweeps(config.method, sweeps, grids, config.methods)
        for bank_name, sizes in sizes_by_bank.items():
            check_pool_sizes(list_variants(comparisons), bank_name, sizes)
        return comparisons

    def _plan_comparisons(self) -> list[Comparison]:
        config, has_counterparts = self.dataset.config, bool(self.dataset.banks_without_na)
        variants = plan_variants(self.name, config.method, has_counterparts)
        if self.name != "main_result" and not has_counterparts:
            self.omission_notes.append(NO_COUNTERPART_NOTE)
        # If no variant remains, `list_samplings` raises the error.
        variants = self._select_available_variants(variants) or variants
        return [
            Comparison([variant.with_method(name, config.methods) for variant in variants])
            for name in [NOVA, *_list_user_methods(config, self.name)]
        ]

    def _select_available_variants(self, variants: Iterable[Variant]) -> list[Variant]:
        """Omit the variants that need frames which fast mode or the features lack."""
        available, labels_by_cause = [], dict[str, list[str]]()
        for variant in variants:
            try:
                build_sampling_id(self.dataset.config, self.dataset.settings, variant.method)
                available.append(variant)
            except NovaError as error:
                labels_by_cause.setdefault(str(error).replace("`", ""), []).append(variant.label)
        self.omission_notes += [
            f"Left out: {', '.join(labels)}. The setting {cause}"
            for cause, labels in labels_by_cause.items()
        ]
        return available

    def list_samplings(self) -> list[str]:
        """Return the `{sampling}` wildcard of each variant's samples.

        Raises:
            NovaError: A variant needs frames that fast mode or the features lack.
        """
        samplings, config, settings = [], self.dataset.config, self.dataset.settings
        for variant in self.variants:
            try:
                samplings.append(build_sampling_id(config, settings, variant.method))
            except NovaError as error:
                suffix = "" if self.name == "sweeps" else f", variant {variant.label}"
                raise NovaError(f"Experiment {self.name}{suffix}: {error}") from None
        return samplings

    def list_banks(self, normality_aware: bool) -> list[BankFile]:
        """Return the banks of one kind, or none if no variant uses them: generation costs money."""
        is_used = any(variant.normality_aware == normality_aware for variant in self.variants)
        banks = self.dataset.banks if normality_aware else self.dataset.banks_without_na
        return list(banks.values()) if is_used else []

    def _count_sentences(self) -> dict[str, PoolSizes]:
        sizes, requested_count = {}, self.dataset.config.method.sentences_per_side
        for bank in self.dataset.banks.values():
            if bank.user_text is None:
                sizes[bank.name] = {"each category": (requested_count, requested_count)}
            else:
                sizes[bank.name] = {
                    name: (len(category.anomaly), len(category.normal))
                    for name, category in read_bank(bank.path).categories.items()
                }
        return sizes


def find_plotted_videos(dataset: Dataset, all_datasets: Iterable[Dataset]) -> list[str]:
    """Return the full names of those of `experiments.videos` that are in `dataset`.

    Raises:
        NovaError: One of them is in none of `all_datasets`.
    """
    names = []
    for requested_name in dataset.config.experiments.videos:
        owners = set()
        for candidate in all_datasets:
            with suppress(NovaError):
                find_video(requested_name, candidate.videos.paths)
                owners.add(candidate.name)
        if dataset.name in owners or not owners:
            names.append(find_video(requested_name, dataset.videos.paths))
    return list(dict.fromkeys(names))


def describe_experiment(dataset: Dataset, experiment: str) -> stage_inputs.Inputs:
    """All settings and files of the user's on which an experiment's result depends."""
    config = dataset.config
    banks = dataset.banks if experiment in ("main_result", "sweeps") else dataset.all_banks
    stages = ["embed", "metrics", experiment]
    settings = get_stage_settings(config, dataset.name, stages)
    if not config.experiments.grids:  # version 0.2 had no such key, and its sweeps still hold
        settings.pop("experiments.grids", None)
    inputs: stage_inputs.Inputs = {"the config": [config.method.model_dump(), settings]}
    for method_name in _list_user_methods(config, experiment):
        inputs |= stage_inputs.describe_method(dataset, method_name)
    if _omits_reference(dataset, experiment):
        inputs[f"the reference of {dataset.name}"] = True
    for describe in (
        stage_inputs.describe_encoder,
        stage_inputs.describe_videos,
        stage_inputs.describe_annotations,
    ):
        inputs |= describe(dataset)
    for bank in banks.values():
        inputs |= stage_inputs.describe_bank(dataset, bank.id)
        if bank.is_generated:
            inputs |= {"the LLM": config.llm.model} | stage_inputs.describe_prompts(
                dataset, bank.id
            )
    return inputs | {f"the list of banks of {dataset.name}": list(banks)}


def _omits_reference(dataset: Dataset, experiment: str) -> bool:
    return experiment == "main_result" and dataset.has_reference


def _list_user_methods(config: Settings, experiment: str) -> list[str]:
    """Return the names of the methods that an experiment may run, without planning it."""
    names = list_transforms(config.methods) if experiment in ("ablation", "sweeps") else []
    if experiment == "sweeps":
        axes = [config.experiments.sweeps, *config.experiments.grids]
        names += [get_method_name(parameter) for axis in axes for parameter in axis]
    return [name for name in config.methods if name in names]


def list_current_sections(dataset: Dataset) -> list[str]:
    """Return the experiments that were last run with today's settings, banks and videos."""
    return [
        name
        for name in TITLES
        if (path := dataset.layout.work.get_section(name)).exists()
        and read_json(path)["key"] == compute_digest(describe_experiment(dataset, name))
    ]


def needs_experiments_page(dataset: Dataset) -> bool:
    """Whether the page shows an outdated experiment, or omits a current one."""
    path = dataset.layout.work.shown_sections
    return not path.exists() or read_json(path) != list_current_sections(dataset)
