# NOVA: training-free zero-shot video anomaly detection. docs/reference/config.md lists the keys.


include: "workflow/rules/all.smk"


rule all:
    default_target: True
    input:
        DEFAULT_FILES,
