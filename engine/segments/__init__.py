"""The model and what a business does with it: explain, name, match across refits, score, and watch for drift."""
