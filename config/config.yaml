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
  level: 0.95             # draws: it lies in this central share of ours; errors: intervals of this level overlap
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
    deslant: false
    smoothing: 0
    pixel_range: [0, 1]
    kernel_scale: 100
    Cs: [1e-3, 1e-2, 0.1, 1, 10, 100]
    held_out: 0.2
  chunking_size: 600      # USPS images on which chunking is held against the whole QP
  permutation_size: 3000  # NIST images on which the pixels are shuffled
