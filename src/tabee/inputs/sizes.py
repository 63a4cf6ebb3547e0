"""How much of an input the readers look at, where all of it would take too long."""

FIRST_ROWS = 32  # for a quick look, which only chooses the next step
PROBE_ROWS = 400  # for an estimate; above the 256 values of a quantised dimension, so some repeat
HEAD_BYTES = 1 << 16  # for telling a file's format
BLOCK_BYTES = 1 << 21  # read or parsed at once, which stays in the processor's cache
