from pathlib import Path

from nova_vad.pipeline.embedding_stages import fetch_encoder
from nova_vad.pipeline.jobs import run_script

with run_script(snakemake) as dataset:
    fetch_encoder(dataset, encoder_path=Path(snakemake.output.encoder_path))
