# XD-Violence from VadCLIP's CLIP features, with no videos and no GPU.
# Set the two paths below, then run
#   snakemake --cores 4 --configfile config/xd_violence_features.yaml

results: results

datasets:
  xd-violence-features:
    # The directory into which the test set's features were unpacked.
    features: data/XDTestClipFeatures
    feature_stride: 16
    feature_crop: 0  # the centre, as in VadCLIP's test list
    fps: 24
    encoder:
      model: ViT-B-16-quickgelu
      pretrained: openai
    annotations: data/annotations.txt
    benchmark: xd-violence
    domain: online-video
    # To play the videos on the page:
    # videos: data/XD-Violence
