# snakemake --profile profiles/slurm; see docs/guides/clusters.md
executor: slurm
jobs: 32
local-cores: 2
latency-wait: 60
retries: 1  # a pre-empted embedding job resumes where it stopped
keep-going: true
rerun-incomplete: true
default-resources:
  mem_mb: 4000
  runtime: 60
set-threads:
  embed: 8
set-resources:
  embed:
    gpu: 1
    # slurm_partition: gpu
