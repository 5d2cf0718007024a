"""Ragged lists, threads and host memory for numpy."""
