# From a bank and the samples to scores, events and metrics: the rules that a prompt edit reruns.
# A result is an `update`, so that Snakemake does not delete it: the user may have edited it since
# the run began. The job checks that before it replaces the file.


rule match:
    """Each sample's highest similarities to each pool."""
    input:
        key=track("match"),
        bank_path=get_detector_file("bank_path"),
        samples_path=get_detector_file("samples_path"),
    output:
        output_path=WORK.get_matches("{split}", "{detector}"),
    log:
        WORK.get_log("match-{split}-{detector}"),
    threads: 4
    run:
        run_job(
            pipeline.match_samples,
            DATASETS[wildcards.dataset],
            input,
            output,
            log,
            threads=threads,
        )


rule score:
    """Contrast with the two pools, and the visual anchor."""
    input:
        key=track("score"),
        matches_path=WORK.get_matches("{split}", "{detector}"),
        samples_path=get_detector_file("samples_path"),
    output:
        output_path=WORK.get_sample_scores("{split}", "{detector}"),
    log:
        WORK.get_log("score-{split}-{detector}"),
    run:
        run_job(pipeline.score_samples, DATASETS[wildcards.dataset], input, output, log)


rule postprocess:
    """Interpolation, motion gate and smoothing. The scores of other methods are only published."""
    input:
        key=track("postprocess", stage_inputs.describe_kind, stage_inputs.needs_named_scores),
        unprocessed_path=get_unprocessed_scores,
        samples_path=WORK.get_samples(VIDEOS),
        index_path=WORK.get_index(VIDEOS),
    output:
        update(RESULTS.get_scores("{detector}")),
    log:
        WORK.get_log("postprocess-videos-{detector}"),
    run:
        run_job(pipeline.publish_scores, DATASETS[wildcards.dataset], input, output, log, wildcards)


rule postprocess_calibration:
    input:
        key=track("postprocess_calibration", other_stages=["postprocess"]),
        sample_scores_path=WORK.get_sample_scores(CALIBRATION, "{detector}"),
        samples_path=WORK.get_samples(CALIBRATION),
        index_path=WORK.get_index(CALIBRATION),
    output:
        output_path=WORK.get_calibration_scores("{detector}"),
    log:
        WORK.get_log("postprocess-calibration-{detector}"),
    run:
        run_job(pipeline.postprocess_scores, DATASETS[wildcards.dataset], input, output, log)


rule find_events:
    """Also writes each video's frame scores and subtitles."""
    input:
        key=track(
            "find_events",
            stage_inputs.describe_event_inputs,
            stage_inputs.needs_exports,
            other_stages=["events"],
        ),
        scored_files=list_event_inputs,
    output:
        findings_path=WORK.get_detector_findings("{detector}"),
    log:
        WORK.get_log("find_events-{detector}"),
    run:
        run_job(pipeline.detect_events, DATASETS[wildcards.dataset], input, output, log, wildcards)


rule events:
    input:
        key=track("events", stage_inputs.describe_detector_list),
        part_paths=list_detector_findings,
    output:
        report(update(RESULTS.events), category="Events", subcategory="{dataset}"),
        findings_path=WORK.findings,
    log:
        WORK.get_log("events"),
    localrule: True
    run:
        run_job(pipeline.publish_events, DATASETS[wildcards.dataset], input, output, log)


rule metrics:
    """Also adds to history.csv."""
    input:
        key=track("metrics", stage_inputs.describe_annotations),
        index_path=WORK.get_index(VIDEOS),
        problem_paths=list_problem_files,
        findings_path=WORK.findings,
        scored_files=list_scored_files,
    output:
        metrics_path=WORK.metrics,
    log:
        WORK.get_log("metrics"),
    run:
        run_job(pipeline.compute_metrics, DATASETS[wildcards.dataset], input, output, log)


rule metrics_tables:
    """Fails rather than omit a video that cannot be read."""
    input:
        key=track("metrics_tables"),
        metrics_path=WORK.metrics,
    output:
        [
            report(update(path), category="Metrics", subcategory="{dataset}")
            for path in RESULTS.metrics_tables
        ],
    log:
        WORK.get_log("metrics_tables"),
    localrule: True
    run:
        run_job(pipeline.publish_metrics, DATASETS[wildcards.dataset], input, output, log)


rule record:
    """What `explain`, `search` and `compare` open. Without metrics, it adds to the history."""
    input:
        unpack(get_metrics_input),
        key=track("record", stage_inputs.describe_bank_paths, other_stages=["metrics"]),
        index_path=WORK.get_index(VIDEOS),
        findings=WORK.findings,
        scored_files=list_scored_files,
    output:
        WORK.manifest,
    log:
        WORK.get_log("record"),
    localrule: True
    run:
        run_job(pipeline.record_run, DATASETS[wildcards.dataset], input, output, log)
