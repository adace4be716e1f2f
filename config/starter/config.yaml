# Run with: snakemake --cores all
# Paths are relative to this project's directory. The values in comments are examples.

results: results
# store: /lab/embeddings        # shared with colleagues; else NOVA_VAD_STORE, else your cache

# Chosen for the machine on which `nova-vad init` ran. The paper's is PE-Core-L-14-336 with
# `frames: full`, which needs a GPU. `fast` encodes 2 frames in 16, and `sparse` 1.
encoder:
  model: $model
  frames: $frames

method:
  scale_with_frame_rate: true   # keeps the paper's lengths in seconds outside 20-36 fps

events:
  # limit: 1.5                  # higher gives fewer events; or set it from footage with no anomaly:
  # calibrate: normal-videos
  # false_alarms_per_hour: 1

datasets:
  mine:
    videos: videos              # searched recursively
    # segments: true            # each directory holds one camera's numbered files
    # timezone: Europe/Berlin   # of the times in file names; the default is this machine's
    # annotations: labels.csv   # adds metrics; the columns are video, start_s, end_s, category
    # unlisted: normal          # videos that the annotations do not list have no anomaly
    # reference: normal-videos  # footage of the same cameras; adds the method `reference`
    # crop: 0,120,640,360       # X,Y,W,H in pixels; by camera: {gate: [0, 120, 640, 360]}
    banks: [bank.yaml]          # edit its sentences and run again: only scoring reruns
    # domain: my-domain.yaml    # `footage` and `categories`, from which an LLM writes banks:
    # generate: 1               # needs OPENAI_API_KEY, or `llm: {base_url: ..., model: ...}`
