"""What lasts: datasets, jobs, models and aliases."""
