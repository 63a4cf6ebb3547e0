"""The checks of the audit and of drift. They return anomalies as data, and `views/` words them."""
