"""Find the cohorts: k-means, clear groups, pockets, and how well they recur."""
