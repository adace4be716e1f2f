# The page that shows the results, and the end of a run.


rule previews:
    """Nothing about prompts reaches this rule, and it keeps the previews that it made before."""
    input:
        key=track("previews", stage_inputs.describe_location, stage_inputs.needs_previews),
        index_path=WORK.get_index(VIDEOS),
    output:
        update(RESULTS.previews_manifest),
    log:
        WORK.get_log("previews"),
    # Converting a recording for the browser can take hours, and only the page needs it.
    priority: -1
    conda:
        ENVIRONMENT
    threads: count_preview_threads
    resources:
        runtime=240,
    script:
        "../scripts/previews.py"


rule page:
    input:
        unpack(get_metrics_input),
        key=track("page", stage_inputs.describe_config, stage_inputs.needs_curves),
        manifest=WORK.manifest,
        encoder=WORK.encoder,
        problems=WORK.get_problems(VIDEOS),
        previews=RESULTS.previews_manifest,
        scored_files=list_scored_files,
    output:
        update(RESULTS.page),
    log:
        WORK.get_log("page"),
    run:
        run_job(pipeline.publish_page, DATASETS[wildcards.dataset], input, output, log)


rule finish:
    """Delete outdated results and print the closing lines. Fails if a video cannot be read."""
    input:
        key=track("finish"),
        page=RESULTS.page,
        problem_paths=list_problem_files,
    output:
        marker_path=WORK.finished_marker,
    log:
        WORK.get_log("finish"),
    localrule: True
    run:
        run_job(pipeline.finish_run, DATASETS[wildcards.dataset], input, output, log)
