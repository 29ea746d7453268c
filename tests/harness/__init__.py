"""Emulated nodes with meters of known power, and real MPI jobs on them. Shared by the tests and the benchmarks."""
