# CUHK Avenue: set the three paths below, then run
#   snakemake --cores 16 --configfile config/avenue.yaml
# The encoder and the `method` parameters are the paper's. The bank is model-written from the
# dataset's published description, and its accuracy is unmeasured.

results: results

encoder:
  model: PE-Core-L-14-336
  precision: auto
  frames: full
  skip_repeats: false  # the paper embeds every frame

datasets:
  avenue:
    # The 21 test videos. Their masks are a download of their own.
    videos: data/Avenue Dataset/testing_videos
    annotations: data/ground_truth_demo/testing_label_mask
    segments: false  # each clip is scored alone
    domain: pedestrians
    # The 16 training videos, for the method `reference`. Only `nova` is zero-shot.
    reference: data/Avenue Dataset/training_videos
    optional_reference: true  # without them, only `nova` runs
