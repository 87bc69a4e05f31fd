"""Each paper's linear and quadratic programs, as Pyomo models that read like the paper."""
