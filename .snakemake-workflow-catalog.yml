usage:
  mandatory-flags:
    desc: >-
      No flag is required. The rules import the package nova_vad, so first install this
      repository with pip into Snakemake's environment.
  software-stack-deployment:
    conda: true
  report: true
