# Snakemake reads this on its own.
cores: all
keep-going: true        # one failed job does not cost the others
show-failed-logs: true
rerun-incomplete: true  # with nolock, a killed run resumes; the Snakefile takes a lock of its own
nolock: true
scheduler: greedy       # the default solves an integer program between jobs
quiet: [host, reason]
