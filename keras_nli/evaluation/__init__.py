"""Scores runs and explains their predictions, with metrics, plots and HTML reports."""
