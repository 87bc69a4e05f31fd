"""From estimators to answers: preprocessing, honest evaluation, comparison and model files."""
