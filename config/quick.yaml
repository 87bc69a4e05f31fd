# The same rules, small: `snakemake --configfile config/quick.yaml`. Laid over config.yaml.

results: results/quick  # the full run's records stay as they are
reduced: true
threads: 1

cortes1995:
  plane:
    points: 30
  usps_degrees: [1, 2]
  usps:
    train_size: 500
    Cs: [0.1, 10]
  mnist:
    train_size: 500
    Cs: [1e-3, 0.1]
  chunking_size: 100
  permutation_size: 200
zhou2002:
  draws: 2
  spirals:
    train_size: 160
  digits:
    per_class: [20, 40, 60]
    more_per_class: [200]
  cdma:
    train_size: 60
    test_size: 1000
    noise_db: [-8, -16]
    curve_noise_db: [-2, -16]
liu2014:
  cancers:
    - {name: colon, data: colon, logarithm: true, most_rows: 62}
  others:
    - {name: Gisette, data: gisette_scale, most_rows: 60, choosing_rows: 40}
  splits: 2
  folds: 3
  grid:
    log2_cs: [0, 3, 6]
    qs: [0.5, 1, 2]
  further_qs: [5]
  baseline:
    Cs: [1, 100]
    widths: [1, 4]
  stability:
    genes: 5
    resamples: 8
  growth_sizes: [50, 100]
drp2017:
  protocol:
    repeats: 1
    train_size: 300
  folds: 2
  gisette_dimensions: [128, 256]
  rcv1_dimensions: [128, 256]
  smo:
    dimension: 256
  bounds:
    draws: 2
    samples: 60
    features: 500
    dimensions: [64, 128]
