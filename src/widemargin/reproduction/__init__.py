"""The Python side of the Snakemake workflow: its config, its plan of jobs, and the steps that rules call."""
