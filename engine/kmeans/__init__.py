"""K-means: assignment, seeding, bounded Lloyd, local search and restarts."""
