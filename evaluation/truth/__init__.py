"""Whether tabee's sentences are true, in generated worlds that know the answer.

`worlds` draws a table and its vectors. There is one module for each public call: its `ask` sets a
scene and makes the call, and its `judge` yields a `Claim` for each thing that the answer says or
could have said. To measure a new claim, yield it there. `study` runs them and counts.
"""
