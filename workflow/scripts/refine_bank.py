from pathlib import Path

from nova_vad.pipeline.bank_stages import refine_bank
from nova_vad.pipeline.jobs import run_script

with run_script(snakemake) as dataset:
    refine_bank(
        dataset,
        bank=snakemake.wildcards.bank,
        draft_path=Path(snakemake.input.draft_path),
        encoder_path=Path(snakemake.input.encoder_path),
        manifest_path=Path(snakemake.output.manifest_path),
    )
