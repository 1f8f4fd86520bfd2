"""The commands that made the baselines' constants and arrays."""
