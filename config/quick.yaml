# The same rules, small: `snakemake --configfile config/quick.yaml`. Laid over config.yaml.

results: results/quick  # the full run's records stay as they are
reduced: true
threads: 1

cortes1995:
  plane:
    points: 30
  usps_degrees: [1, 2, 3]
  usps:
    train_size: 500
    Cs: [0.1, 10]
  mnist:
    train_size: 500
    Cs: [1e-3, 0.1]
  chunking_size: 100
  permutation_size: 200
