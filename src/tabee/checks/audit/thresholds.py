"""Every threshold of the audit, with its reason. docs/audit.md gives what they catch."""

# Coverage. Probes take off two standard errors, so chance gives 0 and rarely this much.
RECOVERABLE = 0.03
# A column that the model never read keeps about this much through its ties to the others.
BARELY_RECOVERABLE = 0.1
# With fewer distinct vectors, a probe misses too much for a low coverage to mean anything.
ROWS_TO_MISS_NOTHING = 200
# A column predicts the target from this association, on the scale of R².
PREDICTIVE = 0.05

# A category of many levels is not lost if the vectors hold this much of its effect on the target.
EFFECT_KEPT = 0.5

# Shares of the embedding's variance that one column accounts for. An unscaled number puts its share
# along one direction. Sound models of correlated columns, or of one strong category, reach 0.95,
# but spread it over several.
NEARLY_DOMINANT, DOMINANT, OVERWHELMING = 0.8, 0.9, 0.98

# The share of squared error by which the vectors must beat the columns. A model that was trained
# on more rows than the audit's sample can lead by less without any leakage.
LEAK_MARGIN = 0.1
# A smaller lead marks a copy of the target if it is at least COPY_ERROR, and the vectors' residual
# share of the error is at most that and COPY_FACTOR times smaller than the columns'.
COPY_ERROR, COPY_FACTOR = 0.01, 5
# No model learns a real target this exactly, so no innocent cause is offered.
EXACT_ERROR = 0.001
# A residual that small needs only EXACT_LEAD, if the columns' is EXACT_FACTOR times larger.
# That lead exceeds the rounding by which two exact fits differ.
EXACT_FACTOR, EXACT_LEAD = 20, 0.0002
# One column gives the target away when it removes this share of the squared error. For a class,
# that is an error rate of about 2.5%. Sound predictors go high: carat gets 0.88 of a price.
GIVEAWAY_OF_CLASS, GIVEAWAY_OF_NUMBER = 0.9, 0.98
# With fewer rows than this for a category's value, the audit learns only part of its effect.
LEVEL_ROWS = 10

# From this coverage, a sensitive column can be read from the vectors almost exactly.
SENSITIVE_ERROR = 0.8
# A proxy has at least this association with the sensitive column.
PROXY = 0.05

# How much better the vectors must tell a row's position than the columns do. Models of a sorted
# table can be a little better, because they drop columns that do not matter.
ORDER_MARGIN = 0.15

# A cohort is formed by a missing value if missingness has this precision and recall for it.
MISSING_SHARE = 0.8

# A placeholder needs a column of more values than this, since with fewer any may be a code,
SENTINEL_VALUES = 10
# and a gap of this many of the column's usual steps, as well as of its interquartile range.
SENTINEL_STEPS = 10
# Shares of the variance that having it accounts for. One of ten scaled columns has a tenth anyway.
SENTINEL_INFO, SENTINEL_WARNING = 0.05, 0.25

# Shares of rows whose vector is also that of a different row. Coarse inputs collide a little.
SHARED_WARNING, SHARED_ERROR = 0.1, 0.5
# With this share of the variance along one direction, a wide embedding is a line.
ONE_DIRECTION = 0.98
# A spread of this share of the vectors' length is lost in half precision, and invisible to cosine.
LEAST_SPREAD = 2e-3
# A direction with less than this share of the variance holds only rounding.
UNUSED = 1e-9

# In radii of the ball that holds 98% of the rows. Outliers start at 4; heavy tails seldom reach 6.
FAR_OUTLIER = 6.0

# A group needs this many rows for a missing explanation to mean something.
GROUP_ROWS = 30
# A rule with this F1 tells its cohort from every other.
EXACT_RULE = 0.9

# Rows do worse when their errors are this many times the others'; less is seldom worth a fix.
# Between sensitive groups, this ratio is the four-fifths rule.
WORSE = 1.25
