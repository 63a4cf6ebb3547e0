"""Look for flaws in an embedding, and for drift in new rows."""
