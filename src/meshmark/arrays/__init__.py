"""Sparse matrices, compiled kernels, sets of PMIDs, and saving arrays."""
