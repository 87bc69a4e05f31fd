"""Tools around any estimator: scaling, honest evaluation, selection stability and model files."""
