# Exported by nova-vad $version. Run with: snakemake --cores all
# The samples fix `encoder`, and `stride`, `window`, `motion_distance`, `motion_stabilization` and
# `scale_with_frame_rate` under `method`. Everything else may be edited.

$config