# UCF-Crime from VadCLIP's CLIP features, with no videos and no GPU.
# Set the two paths below, then run
#   snakemake --cores 4 --configfile config/ucf_crime_features.yaml

results: results

datasets:
  ucf-crime-features:
    # The directory into which the download was unpacked. Only its 290 test videos are read.
    features: data/UCFClipFeatures
    feature_stride: 16
    feature_crop: 5  # the mirrored centre, as in VadCLIP's test list
    fps: 30
    encoder:
      model: ViT-B-16-quickgelu
      pretrained: openai
    annotations: data/Temporal_Anomaly_Annotation.txt
    benchmark: ucf-crime
    domain: surveillance
    # To play the videos on the page:
    # videos: data/UCF-Crime
