"""Training of the bundled and site models; the only package that imports PyTorch."""
