from pathlib import Path

from nova_vad.pipeline.embedding_stages import publish_previews
from nova_vad.pipeline.jobs import run_script

with run_script(snakemake) as dataset:
    publish_previews(
        dataset, index_path=Path(snakemake.input.index_path), thread_count=snakemake.threads
    )
