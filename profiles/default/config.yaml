# Snakemake applies this profile by itself.
__use_yte__: true
__definitions__:
  - from nova_vad.pipeline.profile import can_share_process

force-use-threads: ?can_share_process()  # short stages then need no Python process of their own
keep-going: true  # an unreadable video must not keep the others from their report
rerun-incomplete: true  # a killed job is simply run again
scheduler: greedy  # starts jobs sooner than the default solver
