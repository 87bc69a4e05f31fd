# The full run with other seeds, to see which verdicts chance turns: docs/config.md#another-seed-or-machine.

results: results/another-seed  # the first run's records stay as they are

cortes1995:
  seed: 1
zhou2002:
  seed: 1
liu2014:
  seed: 1
drp2017:
  protocol:
    seed: 1
