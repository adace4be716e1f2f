# One table over the encoders, methods and banks of all labelled datasets.


rule leaderboard:
    """Every encoder, method and bank in one table, with paired intervals."""
    input:
        [expand_detectors(RESULTS.get_scores("{detector}"), name) for name in ANNOTATED],
        expand([*RESULTS.metrics_tables, WORK.manifest, WORK.finished_marker], dataset=ANNOTATED),
        key=get_leaderboard_key,
    output:
        [report(update(path), category="Leaderboard") for path in LEADERBOARD.tables],
    log:
        LEADERBOARD.work.get_log("leaderboard"),
    run:
        datasets = [DATASETS[name] for name in ANNOTATED]
        run_job(
            pipeline.publish_leaderboard,
            datasets[0],
            input,
            output,
            log,
            datasets=datasets,
            layout=LEADERBOARD,
        )
