"""When a difference between two sets of rows is reported. It must be real, and large enough."""

# Each check's false-alarm rate on two samples of one population, family-wise over the columns.
# Together they stay under the 5% that is promised.
SHIFT_ALPHA = 0.01
LEVEL_ALPHA = 0.02  # six rows of 300 against none of 300 reach only 1/64
MANY_LEVELS_ALPHA = 0.002
MISSING_ALPHA = 0.005
COHORT_ALPHA = 0.005
REGION_ALPHA = 0.005
MAPPING_ALPHA = 0.001

# At a million rows any difference is real, so these say which ones matter.
LEAST_MOVED = 0.005  # of all rows
# Of the rows outside the commonest bin, so that a column of mostly zeros can shift too. Moving a
# bell curve by a fifth of its standard deviation gives about this.
LEAST_RELATIVE = 0.08
# One bin matters alone if it doubles or halves, by this share of all rows.
LEAST_IN_ONE_BIN = 0.01
LEAST_NEW_LEVEL = 0.001  # a level on fewer rows is more likely a typing error

# A bin is tested alone if this many explained rows are expected in it. A level that common is
# almost sure to have got a bin, so it no longer matters that the explained rows chose the bins.
LEAST_EXPECTED_OLD = 12
LEAST_EXPECTED_NEW = 3  # below this, χ² is a poor approximation

# A new row is in an empty region if its distance to the nearest explained row is over EMPTY_REACH
# times the 99th percentile of the explained rows' nearest-neighbour distances.
LONELY_SHARE, EMPTY_REACH = 0.01, 1.25

# Similar rows must move this much farther apart, as a share of the distance between random rows.
# Where only the population changed, 20 real embeddings stayed under half of it.
LEAST_REMAPPED = 0.05
# The same row has another vector if it moves by this share, which is far beyond float16's rounding.
SAME_VECTOR = 0.02

# A change follows from another if that accounts for this share of its sum of squares.
ACCOUNTED_FOR = 0.5
