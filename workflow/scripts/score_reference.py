from pathlib import Path

from nova_vad.pipeline.jobs import run_script
from nova_vad.pipeline.reference_stages import score_reference

with run_script(snakemake) as dataset:
    score_reference(
        index_path=Path(snakemake.input.index_path),
        samples_path=Path(snakemake.input.samples_path),
        normal_index_path=Path(snakemake.input.normal_index_path),
        normal_samples_path=Path(snakemake.input.normal_samples_path),
        output_path=Path(snakemake.output.output_path),
        method=dataset.config.method,
    )
