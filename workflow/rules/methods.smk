# Users' methods. A function runs in a process of its own, since it may take minutes or crash.


rule transform:
    """The rules from `match` on then read these samples."""
    input:
        key=track("transform", stage_inputs.describe_detector, other_stages=["match", "score"]),
        bank_path=get_detector_file("bank_path"),
        samples_path=WORK.get_samples("{split}"),
    output:
        output_path=WORK.get_transformed_samples("{split}", "{detector}"),
    log:
        WORK.get_log("transform-{split}-{detector}"),
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=6_000,
        runtime=60,
    script:
        "../scripts/run_function.py"


rule score_function:
    input:
        key=track(
            "score_function",
            stage_inputs.describe_detector,
            other_stages=["match", "score", "postprocess"],
        ),
        bank_path=get_detector_file("bank_path"),
        samples_path=WORK.get_samples("{split}"),
        index_path=WORK.get_index("{split}"),
    output:
        output_path=WORK.get_method_scores("{split}", "score", "{detector}"),
    log:
        WORK.get_log("score_function-{split}-{detector}"),
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=6_000,
        runtime=60,
    script:
        "../scripts/run_function.py"


rule scores_file:
    """A rule of the user's may write the file."""
    input:
        key=track("scores_file", stage_inputs.describe_detector, stage_inputs.needs_method_scores),
        source=get_scores_source,
        index_file=WORK.get_index("{split}"),
    output:
        output_path=WORK.get_method_scores("{split}", "scores", "{detector}"),
    log:
        WORK.get_log("scores_file-{split}-{detector}"),
    run:
        run_job(
            pipeline.align_scores_file,
            DATASETS[wildcards.dataset],
            input,
            output,
            log,
            wildcards,
        )
