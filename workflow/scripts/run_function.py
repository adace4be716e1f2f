from functools import partial
from pathlib import Path

from nova_vad.pipeline.jobs import run_script
from nova_vad.pipeline.method_stages import apply_score_function, transform_samples

with run_script(snakemake) as dataset:
    is_transform = dataset.detectors[snakemake.wildcards.detector].kind == "transform"
    stage = transform_samples
    if not is_transform:
        stage = partial(apply_score_function, index_path=Path(snakemake.input.index_path))
    stage(
        dataset,
        snakemake.wildcards.detector,
        bank_path=Path(snakemake.input.bank_path),
        samples_path=Path(snakemake.input.samples_path),
        output_path=Path(snakemake.output.output_path),
    )
