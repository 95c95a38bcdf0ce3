"""Measures what the HIP runtime costs on a GPU, and says whether that changed."""

__version__ = "0.1.0"
