"""Time and peak memory of every feature, on synthetic inputs."""
