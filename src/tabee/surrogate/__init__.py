"""Regress the vectors on the columns, and read the drivers from that."""
