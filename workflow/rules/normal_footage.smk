# The videos against normal footage of their cameras. Nothing about prompts reaches these rules.


rule score_reference:
    """Each sample's distance from the nearest samples of its camera's reference footage."""
    input:
        key=track("score_reference"),
        index_path=WORK.get_index(VIDEOS),
        samples_path=WORK.get_samples(VIDEOS),
        normal_index_path=WORK.get_index(REFERENCE_SPLIT),
        normal_samples_path=WORK.get_samples(REFERENCE_SPLIT),
    output:
        output_path=WORK.reference_scores,
    log:
        WORK.get_log("score_reference"),
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=6_000,
        runtime=120,
    script:
        "../scripts/score_reference.py"


rule match_cameras:
    """Which calibration footage shows the camera of each video."""
    input:
        key=track("match_cameras"),
        index_path=WORK.get_index(VIDEOS),
        samples_path=WORK.get_samples(VIDEOS),
        normal_index_path=WORK.get_index(CALIBRATION),
        normal_samples_path=WORK.get_samples(CALIBRATION),
    output:
        output_path=WORK.calibration_cameras,
    log:
        WORK.get_log("match_cameras"),
    run:
        run_job(pipeline.match_calibration_cameras, DATASETS[wildcards.dataset], input, output, log)
