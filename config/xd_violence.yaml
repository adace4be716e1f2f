# XD-Violence: set the two paths below, then run
#   snakemake --cores 16 --configfile config/xd_violence.yaml
# The encoder is the paper's, and so are the defaults of every `method` parameter.

results: results

encoder:
  model: PE-Core-L-14-336
  precision: auto
  frames: full
  skip_repeats: false  # the paper embeds every frame

datasets:
  xd-violence:
    # The directory into which the download was unpacked. Only its 800 test videos are read.
    videos: data/XD-Violence
    annotations: data/XD-Violence/annotations.txt
    benchmark: xd-violence
    domain: online-video
    # The paper averages five generated banks; this needs OPENAI_API_KEY.
    # Without it, the domain's shipped bank is used.
    # generate: 5
