"""`tabee.audit`: checks that read an explanation and its coverage for flaws."""

from tabee.checks.audit.audit import Audit, audit

__all__ = ["Audit", "audit"]
