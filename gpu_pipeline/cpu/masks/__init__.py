"""The twins of the coverage and run code stages. They give the same bytes."""
