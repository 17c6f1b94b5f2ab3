"""Planes, spheres, meshes and volumes, on NumPy and SciPy alone."""
