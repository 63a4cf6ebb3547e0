"""The checks of one embedding for flaws. docs/audit.md describes them."""
