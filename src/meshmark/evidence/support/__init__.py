"""The data structures and solvers that the sources of evidence share."""
