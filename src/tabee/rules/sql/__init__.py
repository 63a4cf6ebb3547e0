"""Rules as SQL, in several dialects."""
