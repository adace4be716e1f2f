# From a domain to a bank that users may edit, and on to its sentences' embeddings. Snakemake deletes
# outputs before a job runs, so neither the bank nor the LLM's replies are among them.


rule generate_bank:
    """Confusing actions, calm anchors and sentences."""
    input:
        key=track("generate_bank", stage_inputs.describe_prompts),
    output:
        draft_path=WORK.get_bank_draft("{bank}"),
    log:
        WORK.get_log("generate_bank-{bank}"),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/generate_bank.py"


rule refine_bank:
    """Rewrite ambiguous and overlong sentences, then publish the bank unless it was edited."""
    input:
        key=track(
            "refine_bank",
            needs_rerun=stage_inputs.needs_generated_bank,
            other_stages=["encode_bank"],
        ),
        draft_path=WORK.get_bank_draft("{bank}"),
        encoder_path=WORK.encoder,
    output:
        manifest_path=WORK.get_bank_manifest("{bank}"),
    log:
        WORK.get_log("refine_bank-{bank}"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 4
    script:
        "../scripts/refine_bank.py"


rule encode_bank:
    input:
        key=track("encode_bank", stage_inputs.describe_bank),
        encoder_path=WORK.encoder,
        generated=get_bank_manifest,
    output:
        bank_path=WORK.get_encoded_bank("{bank}"),
    log:
        WORK.get_log("encode_bank-{bank}"),
    threads: 8
    resources:
        mem_mb=6_000,
        runtime=30,
    run:
        run_job(
            pipeline.encode_bank,
            DATASETS[wildcards.dataset],
            input,
            output,
            log,
            wildcards,
            thread_count=threads,
        )
