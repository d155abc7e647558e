"""Computation alone: no HTTP, Redis, environment or store."""
