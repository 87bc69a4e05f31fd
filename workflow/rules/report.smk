rule table:
    """One table, beside the published values."""
    input:
        exhibit_inputs(Table),
    output:
        f"{RESULTS}/{{paper}}/tables/{{name}}.json",
        multiext("reports/{paper}/{name}", ".csv", ".md", ".tex"),
    log:
        "logs/{paper}/table/{name}.log",
    params:
        spec=exhibit_spec,
    resources:
        real_cores=1,
        mem_mb=1000,
        runtime=5,
    message:
        "{wildcards.paper}: making {wildcards.name}"
    shell:
        STEP


use rule table as figure with:
    input:
        exhibit_inputs(Figure),
    output:
        f"{RESULTS}/{{paper}}/figures/{{name}}.json",
        multiext("reports/{paper}/{name}", ".png", ".pdf"),
    log:
        "logs/{paper}/figure/{name}.log",


use rule table as claims with:
    input:
        lambda w: [*plan(w).published, *plan(w).records()],
    output:
        f"{RESULTS}/{{paper}}/claims.json",
    log:
        "logs/{paper}/claims.log",
    params:
        spec=lambda w: plan(w).claims_spec(),
    message:
        "{wildcards.paper}: judging the claims"


use rule table as report with:
    input:
        FINDINGS,
    output:
        "reports/index.html",
        "reports/comparison.csv",
        "reports/claims.csv",
    log:
        "logs/report.log",
    params:
        spec=lambda w: report_spec(PLANS.values(), CONFIG, config_options()),
    message:
        "Writing reports/index.html"


use rule table as copy_report with:
    input:
        rules.report.output,
    output:
        "reports/reference/README.md",
    log:
        "logs/reference.log",
    params:
        spec=lambda w: reference_spec(PLANS.values(), CONFIG),
    message:
        "Copying the report to reports/reference/"


use rule table as track with:
    input:
        FINDINGS,
    output:
        TRACKED,
    log:
        "logs/track.log",
    params:
        spec=lambda w: track_spec(PLANS.values(), CONFIG),
    message:
        "Logging to MLflow"


localrules:
    track,
