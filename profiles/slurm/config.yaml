# snakemake --profile profiles/slurm. The project's folder must be on a file system that the nodes share.
executor: slurm
jobs: 50
local-cores: 2    # fetching and MLflow stay on the machine that submits
latency-wait: 60  # for a shared file system to show a job's outputs
resources: [real_cores=1000000]  # Slurm shares out the cores, and gives a timed job a whole node
# default-resources: {slurm_account: my-project, slurm_partition: batch}
