# The full reproduction. A file given with --configfile is laid over this one. See docs/config.md.

papers: null            # a list, such as [cortes1995]; null runs every paper that has a section
results: results/full   # where the records go
reduced: false          # true marks a run as smaller than the papers': its numbers get no verdict
threads: 2              # for each job that uses threads; fixed here, so that --cores cannot change a result

cache: resources/data   # downloads
mirror: null            # a folder with the data sets' files; null uses WIDEMARGIN_DATA
offline: false          # true, or WIDEMARGIN_OFFLINE=1, tries no connection
strict: false           # true makes a failed download an error, in place of a stand-in

verdicts:                 # when one of our numbers agrees with a published one
  level: 0.95             # draws: it lies in this central share of ours; errors: in our interval of this level
  draws_factor: 2         # draws: undecided if our mean is also off by more than this factor
  support_tolerance: 0.25 # support vectors: within this share
  ratio_factor: 1.5       # a ratio from one fit, such as R^2/m^2: within this factor
  magnitude_decades: 0.5  # a number printed as a power of ten: within this many decades

# Your own files, on which the methods are compared: docs/command-line.md#in-the-workflow
# own_data: {penguins: {path: penguins.csv, label: species}}

cortes1995:
  seed: 0
  plane:
    points: 50            # in each picture
    C: 100
  usps_degrees: [1, 2, 3, 4, 5, 6, 7]
  usps:
    train_size: null      # null is all
    deslant: true         # and centre
    smoothing: 0.75       # the Gaussian's sigma, in pixels
    pixel_range: [-1, 1]
    kernel_scale: 256     # the kernel is (u.v / kernel_scale + 1)^degree
    Cs: [1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1000]
    held_out: 0.25        # the share of the training images on which C is chosen
  mnist_degree: 4
  mnist:
    train_size: null
    deslant: null         # null runs both ways, and the held-out images choose
    smoothing: 0
    pixel_range: [0, 1]
    kernel_scale: 100
    Cs: [1e-3, 1e-2, 0.1, 1, 10, 100]
    held_out: 0.2
  chunking_size: 600      # USPS images on which chunking is held against the whole QP
  permutation_size: 3000  # NIST images on which the pixels are shuffled
zhou2002:
  seed: 0
  draws: 20               # of the squares and of the CDMA signals
  squares:
    train_size: 100
    test_size: 200
  spirals:
    train_size: 252
    test_size: 628
    p: 8                  # the kernel is exp(-|u - v|^2 / (2 p^2))
  digits:
    p: 30
    per_class: [100, 200, 300, 400, 500]      # Table 3, through Pyomo and by the fast solvers
    more_per_class: [1000, 2000, 4000, all]   # by the fast solvers alone
  cdma:
    train_size: 100
    test_size: 10000
    noise_db: [-8, -10, -12, -14, -16]                      # Tables 4 and 5
    curve_noise_db: [-2, -4, -6, -8, -10, -12, -14, -16]    # the curves of bit error rate
    synchronous:
      users:
        powers_db: [0, 10, 10, 10, 10, 20, 20, 20, 20, 20]  # the first user is the wanted one
        paths: null       # null: all bits begin together
      detectors: {linear_C: 10, rbf_C: 10000, p: 406}
    asynchronous:
      users:
        powers_db: [0, 10, 10, 20, 20, 20]
        paths: 3          # for each user, with random delays
        path_power: whole # on each path, or `shared` among them; the other reading is shown beside it
      detectors: {linear_C: 100, rbf_C: 10000, p: 490}
  radius:                 # the R that a table shows: ball (smallest enclosing) or origin (largest norm)
    squares: ball
    spirals: origin
    digits: ball
    cdma: origin
liu2014:
  seed: 0
  # classes: two labels; else the largest class against the rest. choosing_rows: the sample that the folds take.
  cancers:
    - {name: bladder, data: bladder}
    - {name: colon, data: colon, logarithm: true}
    - {name: lymphoma, data: lymphoma}
  others:
    - {name: PIE0102, data: pie, classes: [1, 2]}
    - {name: Yaleb0102, data: yaleb, classes: [1, 2]}
    - {name: Yaleb2627, data: yaleb, classes: [26, 27]}
    - {name: Tr11, data: tr11}
    - {name: Arcene, data: arcene}
    - {name: Sylva, data: sylva}
    - {name: Gisette, data: gisette_scale, choosing_rows: 600}  # every model is fitted on all 6,000
  splits: 20              # of each cancer set: stratified, 3:1
  folds: 10               # in which Lq and the baseline choose their parameters
  grid:
    log2_cs: [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]
    qs: [0.2, 0.4, 0.6, 0.8, 1, 1.2, 1.4, 1.6, 1.8, 2, 2.2, 2.4, 2.6, 2.8, 3, 3.2, 3.4, 3.6, 3.8, 4]
  further_qs: [5, 6]      # tried by the fast solver, to see whether the grid stops too soon
  baseline:               # the L2 LS-SVM
    Cs: [0.1, 1, 10, 100, 1e3, 1e4, 1e5]
    widths: [0.125, 0.25, 0.5, 1, 2, 4, 8, 16]  # sig^2, over the mean squared distance between samples
    tuning_rows: 1500     # a larger set is tuned on a sample, and then fitted whole
  stability:
    genes: 20             # selected in each resample
    resamples: 100
  growth_sizes: [200, 400, 800]  # for the claim on cost
drp2017:
  protocol:
    seed: 0
    repeats: 5            # each with a projection and folds of its own
    C: 1                  # LIBLINEAR's default; the paper gives none for SMO
    train_size: null      # null is all
  folds: 5
  gisette_dimensions: [512, 1024, 2048, 4096]
  rcv1_dimensions: [1024, 2048, 4096, 8192]
  smo:
    dimension: 2048       # the paper gives none; this is the largest of its four that at least halves the data
    tol: 1e-3             # on the KKT violation, as in Platt's SMO
  bounds:                 # generated data: of this rank, and the same with noise in every feature
    draws: 5
    samples: 300
    features: 4000
    rank: 5
    dimensions: [64, 128, 256, 512, 1024]
