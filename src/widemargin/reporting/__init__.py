"""Records, and everything that is made from them: verdicts, tables, figures, the page and MLflow's view."""
