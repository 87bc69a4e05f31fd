rule prepare:
    """Fetch a data set, or its stand-in, and save it as arrays."""
    localrule: True  # a cluster's nodes may have no network
    priority: 1  # the slowest sets would otherwise hold up the timed jobs, with a core idle
    output:
        multiext(f"{PREPARED}/{{name}}", ".json", ".npz"),
    log:
        "logs/prepare/{name}.log",
    params:
        spec=lambda w: prepare_spec(w.name, CONFIG.sources, downloads_to_retry()),
        # Snakemake does not watch a parameter that takes `output`, so a moved mirror reruns nothing.
        sources=lambda w, output: to_json({"sources": CONFIG.sources}),
    resources:
        real_cores=1,
        mem_mb=3000,
        runtime=60,
    message:
        "Preparing {wildcards.name} (downloads show their progress in {log})"
    shell:
        STEP


rule generate:
    """Build data from a seed: CDMA signals, or points in the plane."""
    output:
        multiext(f"{RESULTS}/{{paper}}/data/{{name}}", ".json", ".npz"),
    log:
        "logs/{paper}/generate/{name}.log",
    params:
        spec=lambda w: plan(w).generate_spec(look_up(plan(w).generated, w.name)),
    resources:
        real_cores=1,
        mem_mb=1000,
        runtime=10,
    message:
        "{wildcards.paper}: generating {wildcards.name}"
    shell:
        STEP
