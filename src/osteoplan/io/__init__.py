"""Readers and writers, one to a format."""
