"""Scores against labels and planted truth."""
