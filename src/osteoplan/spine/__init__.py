"""The scoliotic spine: vertebrae, curves, chain, bending, type."""
