# ShanghaiTech Campus: set the three paths below, then run
#   snakemake --cores 16 --configfile config/shanghaitech.yaml
# The encoder and the `method` parameters are the paper's. The bank is model-written from the
# dataset's published description, and its accuracy is unmeasured.

results: results

encoder:
  model: PE-Core-L-14-336
  precision: auto
  frames: full
  skip_repeats: false  # the paper embeds every frame

datasets:
  shanghaitech:
    # The 107 test videos, each a directory of JPEG frames.
    videos: data/shanghaitech/testing/frames
    annotations: data/shanghaitech/testing/test_frame_mask
    fps: 24  # sets the times that are reported; images carry none
    segments: false  # each clip is scored alone
    domain: pedestrians
    # The 330 training videos of 13 scenes, for the method `reference`. Only `nova` is zero-shot.
    reference: data/shanghaitech/training/videos
    optional_reference: true  # without them, only `nova` runs
