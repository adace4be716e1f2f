# UCSD Ped2: set the three paths below, then run
#   snakemake --cores 16 --configfile config/ucsd_ped2.yaml
# The encoder and the `method` parameters are the paper's. The bank is model-written from the
# dataset's published description, and its accuracy is unmeasured.

results: results

encoder:
  model: PE-Core-L-14-336
  precision: auto
  frames: full
  skip_repeats: false  # the paper embeds every frame

datasets:
  ucsd-ped2:
    # The 12 test videos, each a directory of TIFF frames. The `_gt` directories are passed over.
    videos: data/UCSD_Anomaly_Dataset.v1p2/UCSDped2/Test
    annotations: data/UCSD_Anomaly_Dataset.v1p2/UCSDped2/Test/UCSDped2.m
    fps: 10  # sets the times that are reported; images carry none
    segments: false  # each clip is scored alone
    domain: pedestrians
    # The 16 training videos, for the method `reference`. Only `nova` is zero-shot.
    reference: data/UCSD_Anomaly_Dataset.v1p2/UCSDped2/Train
    optional_reference: true  # without them, only `nova` runs
