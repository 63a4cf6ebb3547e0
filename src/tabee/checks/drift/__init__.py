"""The checks that set new rows against the explained ones. docs/drift.md describes them."""
