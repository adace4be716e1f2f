# The paper's experiments. Each is one job per dataset, and none embeds a frame again.


rule compare_variants:
    input:
        unpack(get_experiment_inputs),
        key=track("experiment", experiment_plan.describe_experiment),
        encoder_path=WORK.encoder,
        index_path=WORK.get_index(VIDEOS),
        readable=WORK.videos_readable_marker,
    output:
        declare_experiment_files("main_result"),
        section_path=WORK.get_section("{experiment}"),
    log:
        WORK.get_log("{experiment}"),
    wildcard_constraints:
        experiment="main_result|ablation|decomposition",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=6_000,
        runtime=120,
    params:
        plotted_videos=get_plotted_videos,
    script:
        "../scripts/experiment.py"


use rule compare_variants as sweep_parameters with:
    output:
        declare_experiment_files("sweeps"),
        section_path=WORK.get_section("{experiment}"),
    wildcard_constraints:
        experiment="sweeps",


use rule compare_variants as analyse with:
    output:
        declare_experiment_files("analyses"),
        section_path=WORK.get_section("{experiment}"),
    wildcard_constraints:
        experiment="analyses",


rule experiments_page:
    """Shows the experiments whose results still hold. Each experiment also adds itself."""
    input:
        key=track("experiments_page", needs_rerun=experiment_plan.needs_experiments_page),
    output:
        update(RESULTS.experiments_page),
    log:
        WORK.get_log("experiments_page"),
    localrule: True
    run:
        run_job(pipeline.write_experiments_page, DATASETS[wildcards.dataset], input, output, log)


rule main_result:
    """The configured method, with each listed bank and over all generated ones."""
    input:
        request_experiments("main_result"),


rule ablation:
    """NA, VNA and MAS in all eight combinations, for NOVA and each `transform`."""
    input:
        request_experiments("ablation"),


rule decomposition:
    """Class names only, the anomaly side only, both sides, and NA."""
    input:
        request_experiments("decomposition"),


rule sweeps:
    """The values in `experiments.sweeps` and `experiments.grids`."""
    input:
        request_experiments("sweeps"),


rule analyses:
    """The geometry of sentences and anchors; score, ROC and precision-recall curves."""
    input:
        request_experiments("analyses"),
