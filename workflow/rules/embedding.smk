# From videos to samples. Nothing about prompts reaches these rules.


rule fetch_encoder:
    input:
        key=track("fetch_encoder", stage_inputs.describe_encoder, stage_inputs.needs_weights),
    output:
        encoder_path=WORK.encoder,
    log:
        WORK.get_log("fetch_encoder"),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/fetch_encoder.py"


rule check_dataset:
    """Compare videos and annotations before a shard's embedding takes any time."""
    input:
        key=track("check_dataset", stage_inputs.describe_shard),
    output:
        marker_path=WORK.get_checked_marker("{shard}"),
    log:
        WORK.get_log("check_dataset-{shard}"),
    localrule: True
    run:
        run_job(pipeline.check_dataset, DATASETS[wildcards.dataset], input, output, log)


rule embed:
    input:
        key=track("embed", stage_inputs.describe_embedding, stage_inputs.needs_entries),
        encoder_path=WORK.encoder,
        checked=get_checked_marker,
    output:
        manifest_path=WORK.get_shard_manifest("{split}", "{shard}"),
    log:
        WORK.get_log("embed-{split}-{shard}"),
    benchmark:
        WORK.get_log("embed-{split}-{shard}").with_suffix(".tsv")
    conda:
        ENVIRONMENT
    threads: count_embedding_threads
    resources:
        mem_mb=12_000,
        runtime=estimate_shard_minutes,
    params:
        videos=get_shard_videos,
        regions=get_shard_regions,
    script:
        "../scripts/embed.py"


rule index_videos:
    """Lists the store entries that `embed` made, or checks and lists feature or sample files."""
    input:
        key=track("index_videos", stage_inputs.describe_videos),
        manifest_paths=list_shard_manifests,
        encoder_path=WORK.encoder,
    output:
        index_path=WORK.get_index("{split}"),
        problems_path=WORK.get_problems("{split}"),
    log:
        WORK.get_log("index-{split}"),
    localrule: True
    run:
        dataset = DATASETS[wildcards.dataset]
        needs_embedding = dataset.settings.needs_embedding
        stage = pipeline.index_videos if needs_embedding else pipeline.index_features
        run_job(stage, dataset, input, output, log, wildcards)


rule require_videos:
    """Keep experiments from running while a video cannot be read."""
    input:
        key=track("require_videos"),
        problem_paths=list_problem_files,
    output:
        marker_path=WORK.videos_readable_marker,
    log:
        WORK.get_log("require_videos"),
    localrule: True
    run:
        run_job(pipeline.require_videos, DATASETS[wildcards.dataset], input, output, log)


rule sample:
    """Motion, window and sampling."""
    input:
        key=track("sample"),
        index_path=WORK.get_index("{split}"),
    output:
        samples_path=WORK.get_samples("{split}", "{sampling}"),
    log:
        WORK.get_log("sample-{split}-{sampling}"),
    run:
        run_job(pipeline.sample_split, DATASETS[wildcards.dataset], input, output, log, wildcards)
