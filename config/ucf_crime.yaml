# UCF-Crime: set the two paths below, then run
#   snakemake --cores 16 --configfile config/ucf_crime.yaml
# The encoder is the paper's, and so are the defaults of every `method` parameter.

results: results

encoder:
  model: PE-Core-L-14-336
  precision: auto
  frames: full
  skip_repeats: false  # the paper embeds every frame

datasets:
  ucf-crime:
    # The directory into which the download was unpacked. Only its 290 test videos are read.
    videos: data/UCF-Crime
    annotations: data/UCF-Crime/Temporal_Anomaly_Annotation_for_Testing_Videos.txt
    benchmark: ucf-crime
    domain: surveillance
    # The paper averages five generated banks; this needs OPENAI_API_KEY.
    # Without it, the domain's shipped bank is used.
    # generate: 5
