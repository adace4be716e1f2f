# The demo, which runs when no other config is given. Nothing here is inherited by a --configfile.
# docs/reference/config.md lists every key.
encoder:
  model: ViT-B-16-SigLIP
  pretrained: webli
  frames: sparse  # one frame in 16, for a CPU; the default, `full`, is the paper's

datasets:
  demo:
    videos: config/demo/videos
    annotations: config/demo/annotations.txt
    banks: [config/demo/surveillance.yaml]
