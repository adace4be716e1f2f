# Every rule but `all`: Snakemake ignores the default target of an included file.

from snakemake.utils import min_version

min_version("9.27")


include: "common.smk"
include: "embedding.smk"
include: "banks.smk"
include: "methods.smk"
include: "normal_footage.smk"
include: "scoring.smk"
include: "report.smk"
include: "experiments.smk"
include: "leaderboard.smk"


DEFAULT_FILES = [
    [expand_detectors(RESULTS.get_scores("{detector}"), name) for name in DATASETS],
    expand([RESULTS.events, RESULTS.page, WORK.finished_marker], dataset=DATASETS),
    expand([*RESULTS.metrics_tables, RESULTS.experiments_page], dataset=ANNOTATED),
]


rule paper:
    """Every experiment, the leaderboard and the report."""
    input:
        request_experiments(*TITLES),
        LEADERBOARD.tables,
        DEFAULT_FILES,


rule prefetch:
    """Do all that needs a network: weight downloads and LLM requests."""
    input:
        expand(WORK.encoder, dataset=DATASETS),
        [list_bank_manifests(dataset, dataset.banks) for dataset in DATASETS.values()],
