from pathlib import Path

from nova_vad.pipeline.experiment_stages import publish_experiment
from nova_vad.pipeline.jobs import run_script

with run_script(snakemake) as dataset:
    publish_experiment(
        dataset,
        experiment=snakemake.wildcards.experiment,
        plotted_videos=snakemake.params.plotted_videos,
        encoder_path=Path(snakemake.input.encoder_path),
        index_path=Path(snakemake.input.index_path),
        sample_paths=list(map(Path, snakemake.input.sample_paths)),
        bank_paths=list(map(Path, snakemake.input.bank_paths)),
        bank_without_na_paths=list(map(Path, snakemake.input.bank_without_na_paths)),
        section_path=Path(snakemake.output.section_path),
    )
