"""Synthetic CT of real bone shapes, whose true surface is known."""
