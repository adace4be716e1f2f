"""The stages that run an experiment, and that show the current ones on their page."""

import logging
import uuid
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import read_weights
from nova_vad.experiments.running import run_experiment
from nova_vad.experiments.study import Study
from nova_vad.experiments.variants import TITLES, Variant
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.experiment_plan import (
    ExperimentPlan,
    describe_experiment,
    list_current_sections,
)
from nova_vad.report.page import write_page
from nova_vad.report.sections import Section
from nova_vad.results.metrics import read_ground_truth
from nova_vad.results.ownership import publish_files
from nova_vad.scoring.encoded_bank import encode_bank_text, read_encoded_bank
from nova_vad.scoring.index import read_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.scoring.user_methods import UserMethod, load_user_method
from nova_vad.settings import NOVA
from nova_vad.utils.files import compute_digest, read_json, write_json

logger = logging.getLogger(__name__)


def publish_experiment(
    dataset: Dataset,
    experiment: str,
    plotted_videos: Sequence[str],
    encoder_path: Path,
    index_path: Path,
    sample_paths: Sequence[Path],
    bank_paths: Sequence[Path],
    bank_without_na_paths: Sequence[Path],
    section_path: Path,
) -> None:
    """Run an experiment, publish its tables and figures, and add it to the page.

    Args:
        dataset: The dataset.
        experiment: The target's name.
        plotted_videos: The videos that `analyses` draws, if the user chose any.
        encoder_path: The output of `fetch_encoder`.
        index_path: The index of the videos.
        sample_paths: The samples of each of the plan's distinct samplings.
        bank_paths: The encoded banks with NA that the plan uses.
        bank_without_na_paths: Those without NA.
        section_path: Receives the experiment's section of the page.

    Raises:
        NovaError: A user's function fails, or the user has edited a file that would be replaced.
    """
    plan, config = ExperimentPlan(dataset, experiment), dataset.config
    key = compute_digest(describe_experiment(dataset, experiment))
    user_methods = _load_user_methods(plan)
    configured_banks = list(map(read_encoded_bank, bank_paths))
    banks = {
        Variant("", config.method, True).banks: configured_banks,
        Variant("", config.method, False).banks: list(
            map(read_encoded_bank, bank_without_na_paths)
        ),
    }
    encoder = SentenceEncoder(read_weights(encoder_path))
    for variant in plan.variants:
        if variant.banks not in banks:  # a sweep of a prefix
            banks[variant.banks] = [
                encode_bank_text(bank.text, bank.name, encoder, variant.method)
                for bank in configured_banks
            ]
    samplings = plan.list_samplings()
    paths = dict(zip(dict.fromkeys(samplings), sample_paths, strict=True))
    study = Study(
        banks,
        {row.method: paths[name] for row, name in zip(plan.variants, samplings, strict=True)},
        read_ground_truth(dataset.annotations, index_path),
        **config.experiments.get_stage_values("metrics"),
        generated=[bank.name for bank in dataset.all_banks.values() if bank.is_generated],
        user_methods=user_methods,
        files=FileIndex(read_index(index_path)),
    )
    with publish_files(dataset.layout, experiment) as staging:
        section = run_experiment(
            experiment,
            plan.comparisons,
            study,
            encoder=config.encoder,
            method=config.method,
            videos=plotted_videos,
            directory=staging.experiments_directory,
            omission_notes=plan.omission_notes,
        )
    for note in plan.omission_notes:
        logger.info("%s, %s: %s", dataset.name, experiment, note)
    write_json(section_path, asdict(section) | {"key": key})
    write_experiments_page(dataset)


def _load_user_methods(plan: ExperimentPlan) -> dict[str, UserMethod]:
    """Load each function once, and check every variant's parameters before any is scored."""
    user_methods: dict[str, UserMethod] = {}
    for variant in plan.variants:
        if (name := variant.method_name) != NOVA:
            if name not in user_methods:
                user_methods[name] = load_user_method(name, plan.dataset.config.methods[name])
            user_methods[name].with_parameters(variant.user_parameters)
    return user_methods


def write_experiments_page(dataset: Dataset) -> None:
    """Publish the page of the experiments whose results still hold.

    Raises:
        NovaError: The user has edited the page.
    """
    work, shown_names = dataset.layout.work, None
    # A concurrent job may add a section meanwhile, and publish its page before this one.
    while shown_names != (current_names := list_current_sections(dataset)):
        shown_names = current_names
        sections = [
            TypeAdapter(Section).validate_python(read_json(work.get_section(name)))
            if name in shown_names
            else Section(
                title, [f"Not run with today's settings, banks and videos. Run “snakemake {name}”."]
            )
            for name, title in TITLES.items()
        ]
        with publish_files(dataset.layout, f"experiments-page-{uuid.uuid4().hex}") as staging:
            # A page without results is not written again when the encoder changes.
            encoder = dataset.config.encoder if shown_names else None
            page_path = staging.experiments_page
            write_page(page_path, "experiments.html", dataset.name, sections, encoder=encoder)
        write_json(work.shown_sections, shown_names)
