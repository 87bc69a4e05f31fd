rule experiment:
    """Run one of a paper's jobs. No other rule trains."""
    input:
        lambda w: plan(w).data_files(job(w)),
    output:
        multiext(f"{RESULTS}/{{paper}}/records/{{name}}", ".json", ".npz"),
    log:
        "logs/{paper}/experiment/{name}.log",
    params:
        spec=lambda w: plan(w).experiment_spec(job(w)),
    threads: lambda w: plan(w).threads(job(w))
    # Long jobs go first, so that none is left to run alone at the end. Preparing data still comes before all.
    priority: lambda wildcards: job(wildcards).minutes / 1000
    resources:
        real_cores=lambda w: REAL_CORES if job(w).timed else min(REAL_CORES, plan(w).threads(job(w))),
        mem_mb=lambda w: job(w).memory_mb,
        runtime=lambda w: job(w).minutes,
        slurm_extra=lambda w: "--exclusive" if job(w).timed else "",
    message:
        "{wildcards.paper}: running {wildcards.name}"
    shell:
        STEP
