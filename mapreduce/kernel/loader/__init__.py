"""Compiles kernel functions once, keeps their machine code, and loads it without Numba."""
