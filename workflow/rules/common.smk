# The plan of the run, and the input functions of the rules. Planning changes no result.

import os
import re
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from nova_vad.utils.gc_tuning import reduce_gc_frequency

reduce_gc_frequency()  # before the imports, which would trigger a scan of all Snakemake's objects

from nova_vad import pipeline
from nova_vad.encoder.gpus import count_local_gpus
from nova_vad.errors import NovaError, describe_error
from nova_vad.experiments.variants import TITLES
from nova_vad.pipeline import experiment_plan, stage_inputs
from nova_vad.pipeline.configuration import RESOLVED_KEY, resolve_settings
from nova_vad.pipeline.dataset import Dataset, get_results_root
from nova_vad.pipeline.jobs import run_job
from nova_vad.pipeline.keys import JobKey, build_job_key
from nova_vad.resources import ROOT
from nova_vad.results.layout import (
    CALIBRATION,
    REFERENCE_SPLIT,
    VIDEOS,
    LeaderboardLayout,
    ResultsLayout,
)
from nova_vad.settings import PLAIN_NAME, REFERENCE
from nova_vad.utils.files import compute_digest

# Snakemake formats this path, so any braces in the checkout's own name are doubled.
ENVIRONMENT = re.sub("([{}])", r"\1\1", str(ROOT / "envs/nova-vad.yaml"))
CLUSTER_THREADS = 8


@contextmanager
def exit_on_user_error():
    """Any other exception is shown with a traceback."""
    try:
        yield
    except (NovaError, OSError) as error:
        sys.exit(f"Error: {describe_error(error)}")


def get_core_count():
    """The value of --cores, or None on a cluster, where it need not be set."""
    try:
        return workflow.cores
    except WorkflowError:
        return None


# A cluster job parses this file again, and must divide the videos as the main process did.
os.environ.setdefault("NOVA_VAD_PLANNED_GPUS", str(count_local_gpus() if get_core_count() else 0))


envvars:
    "NOVA_VAD_PLANNED_GPUS",


with exit_on_user_error():
    # Only a module has a name.
    SETTINGS = resolve_settings(config, workflow.configfiles, is_module=__name__ is not None)
    DATASETS = {
        name: Dataset(name, SETTINGS, gpu_count=int(os.environ["NOVA_VAD_PLANNED_GPUS"]))
        for name in SETTINGS.datasets
    }
    for dataset in DATASETS.values():
        dataset.check()

config[RESOLVED_KEY] = SETTINGS.model_dump(mode="json")
ANNOTATED = [name for name, dataset in DATASETS.items() if dataset.has_labels]
RESULTS = ResultsLayout(get_results_root(SETTINGS) / "{dataset}")
WORK = RESULTS.work
LEADERBOARD = LeaderboardLayout(get_results_root(SETTINGS))


def track(stage, describe_inputs=None, needs_rerun=None, other_stages=()):
    """Return the input function that reruns a job when its key has changed; see pipeline/keys.py.

    Args:
        stage: The job depends on the settings that declare this stage, or one of `other_stages`.
        describe_inputs: Describes the user's files that the job reads.
        needs_rerun: Tells whether files that the job wrote, but did not declare, are missing.
    """

    def get_key_file(wildcards):
        values = dict(wildcards.items())
        dataset = DATASETS[values.pop("dataset")]
        with exit_on_user_error():
            inputs = describe_inputs and describe_inputs(dataset, **values)
            key = build_job_key(dataset, stage, values, inputs, other_stages)
            is_stale = not key.is_recorded or bool(needs_rerun and needs_rerun(dataset, **values))
            for change in key.list_changes():
                print_once(f"Changed: {change}")
            path = str(key.write_input_file(renew=is_stale))
        return path if is_stale else ancient(path)

    return get_key_file


@cache
def print_once(line):
    print(line, file=sys.stderr)


def expand_detectors(pattern, dataset):
    return expand(pattern, dataset=dataset, detector=DATASETS[dataset].detectors)


def get_detector_file(field):
    """Return the input function of one field of the job's `DetectorPaths`."""

    def get_file(wildcards):
        dataset = DATASETS[wildcards.dataset]
        return str(getattr(dataset.get_detector_paths(wildcards.detector, wildcards.split), field))

    return get_file


def list_detector_files(dataset, detector_id, split):
    """The files from which one detector's events are found."""
    bank, _, sample_scores, scores = dataset.get_detector_paths(detector_id, split)
    return list(map(str, [dataset.layout.work.get_index(split), bank, sample_scores, scores]))


def list_event_inputs(wildcards):
    dataset = DATASETS[wildcards.dataset]
    work, splits = dataset.layout.work, dataset.list_scored_splits(wildcards.detector)
    files = [f for split in splits for f in list_detector_files(dataset, wildcards.detector, split)]
    if CALIBRATION in splits:
        files.append(work.calibration_cameras)
    if dataset.detectors[wildcards.detector].method == REFERENCE:
        files.append(work.reference_scores)
    return list(map(str, [*files, work.get_samples(VIDEOS), work.encoder]))


def list_problem_files(wildcards):
    dataset = DATASETS[wildcards.dataset]
    return [str(dataset.layout.work.get_problems(split)) for split in dataset.splits]


def list_scored_files(wildcards):
    dataset = DATASETS[wildcards.dataset]
    return [f for name in dataset.detectors for f in list_detector_files(dataset, name, VIDEOS)]


def list_detector_findings(wildcards):
    return expand_detectors(WORK.get_detector_findings("{detector}"), wildcards.dataset)


def get_unprocessed_scores(wildcards):
    dataset = DATASETS[wildcards.dataset]
    work, detector = dataset.layout.work, dataset.detectors[wildcards.detector]
    if detector.method == REFERENCE:
        return str(work.reference_scores)
    if detector.has_margin:
        return str(work.get_sample_scores(VIDEOS, wildcards.detector))
    return str(work.get_method_scores(VIDEOS, detector.kind, wildcards.detector))


def get_scores_source(wildcards):
    dataset = DATASETS[wildcards.dataset]
    return str(dataset.get_scores_source(dataset.detectors[wildcards.detector].method))


def list_bank_manifests(dataset, bank_ids):
    generated = [bank_id for bank_id in bank_ids if dataset.all_banks[bank_id].is_generated]
    return list(map(dataset.layout.work.get_bank_manifest, generated))


def get_bank_manifest(wildcards):
    return list_bank_manifests(DATASETS[wildcards.dataset], [wildcards.bank])


def get_metrics_input(wildcards):
    dataset = DATASETS[wildcards.dataset]
    return {"metrics_path": str(dataset.layout.work.metrics)} if dataset.has_labels else {}


def get_checked_marker(wildcards):
    dataset = DATASETS[wildcards.dataset]
    is_checked = wildcards.split == VIDEOS and dataset.has_labels
    return dataset.layout.work.get_checked_marker(wildcards.shard) if is_checked else []


def list_shard_manifests(wildcards):
    return DATASETS[wildcards.dataset].list_shard_manifests(wildcards.split)


def get_shard_videos(wildcards):
    dataset = DATASETS[wildcards.dataset]
    paths = dataset.splits[wildcards.split].paths
    return {name: str(paths[name]) for name in dataset.shards[wildcards.split][wildcards.shard]}


def get_shard_regions(wildcards):
    regions = DATASETS[wildcards.dataset].splits[wildcards.split].regions
    names = get_shard_videos(wildcards)
    return {name: region.to_json() for name, region in regions.items() if name in names}


def estimate_shard_minutes(wildcards):
    """A generous time limit on a GPU. A job that exceeds it resumes where it stopped."""
    signatures = DATASETS[wildcards.dataset].splits[wildcards.split].signatures
    byte_count = sum(signatures[name][0] for name in get_shard_videos(wildcards))
    return min(24 * 60, 30 + byte_count // 20_000_000)


def count_embedding_threads(wildcards):
    """Each local GPU gets an equal share of the cores."""
    cores = get_core_count()
    return max(1, cores // max(1, count_local_gpus())) if cores else CLUSTER_THREADS


def count_preview_threads(wildcards):
    """It leaves enough cores for `match`, or else takes all and therefore runs last."""
    cores = get_core_count()
    return cores if cores and cores < 12 else CLUSTER_THREADS


def request_experiments(*names):
    """Return the input function of a target: these experiments and their page, for each dataset."""

    def list_files(wildcards):
        if not ANNOTATED:
            sys.exit("Error: experiments need labels. Give a dataset `annotations` in the config.")
        for name in ANNOTATED:
            DATASETS[name].resamples_entries = True
        files = [path for name in names for path in RESULTS.list_experiment_files(name)]
        sections = map(WORK.get_section, names)
        return expand([*sections, *files, RESULTS.experiments_page], dataset=ANNOTATED)

    return list_files


def declare_experiment_files(experiment):
    """The files of the experiments that are like `experiment`, as outputs."""
    suffixes = [
        path.name.removeprefix(experiment) for path in RESULTS.list_experiment_files(experiment)
    ]
    paths = [RESULTS.experiments_directory / f"{{experiment}}{suffix}" for suffix in suffixes]
    return [report(update(path), category="Experiments", subcategory="{dataset}") for path in paths]


def get_experiment_inputs(wildcards):
    dataset = DATASETS[wildcards.dataset]
    work = dataset.layout.work
    with exit_on_user_error():
        plan = experiment_plan.ExperimentPlan(dataset, wildcards.experiment)
        samplings = dict.fromkeys(plan.list_samplings())
        get_plotted_videos(wildcards)
    return {
        "sample_paths": [work.get_samples(VIDEOS, sampling) for sampling in samplings],
        "bank_paths": [work.get_encoded_bank(bank.id) for bank in plan.list_banks(True)],
        "bank_without_na_paths": [
            work.get_encoded_bank(bank.id) for bank in plan.list_banks(False)
        ],
    }


def get_plotted_videos(wildcards):
    if wildcards.experiment != "analyses":
        return []
    return experiment_plan.find_plotted_videos(DATASETS[wildcards.dataset], DATASETS.values())


def get_leaderboard_key(wildcards):
    """Like `track`, for the one job that belongs to no dataset."""
    if not ANNOTATED:
        sys.exit("Error: a leaderboard needs labels. Give a dataset `annotations` in the config.")
    inputs = {"the list of datasets": compute_digest(ANNOTATED)}
    key = JobKey(LEADERBOARD.work.get_key("leaderboard"), {}, inputs)
    path = str(key.write_input_file(renew=not key.is_recorded))
    return ancient(path) if key.is_recorded else path


wildcard_constraints:
    dataset=PLAIN_NAME,
    bank=rf"\.?{PLAIN_NAME}",
    # Only these, so that a rule of the user's can write another file in scores/.
    detector="|".join(sorted({re.escape(d) for data in DATASETS.values() for d in data.detectors})),
    split=f"{VIDEOS}|{CALIBRATION}|{REFERENCE_SPLIT}",
    sampling=r"[a-z0-9_-]+",
    shard=r"\d+",
