"""Figures and HTML, made from a plan."""
