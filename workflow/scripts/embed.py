from pathlib import Path

from nova_vad.pipeline.embedding_stages import embed_shard
from nova_vad.pipeline.jobs import run_script
from nova_vad.video.regions import Region

with run_script(snakemake) as dataset:
    embed_shard(
        dataset,
        split=snakemake.wildcards.split,
        videos={name: Path(path) for name, path in snakemake.params.videos.items()},
        regions={name: Region.from_json(value) for name, value in snakemake.params.regions.items()},
        encoder_path=Path(snakemake.input.encoder_path),
        manifest_path=Path(snakemake.output.manifest_path),
        thread_count=snakemake.threads,
    )
