# An environment into which pip installs nova-vad without a C compiler and without CUDA.
name: nova-vad
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - immutables  # Snakemake needs it, and PyPI has no wheel for this Python
  - pytorch-cpu>=2.10,<2.17
  - torchvision=*=cpu*
