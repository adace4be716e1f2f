from pathlib import Path

from nova_vad.pipeline.bank_stages import generate_bank
from nova_vad.pipeline.jobs import run_script

with run_script(snakemake) as dataset:
    generate_bank(
        dataset, bank=snakemake.wildcards.bank, draft_path=Path(snakemake.output.draft_path)
    )
