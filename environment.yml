# conda env create -f environment.yml && conda activate widemargin && snakemake --cores 8
name: widemargin
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:  # Snakemake is not on conda-forge, so the pins come from PyPI
      - -r requirements.txt
      - -e .[reproduce]
