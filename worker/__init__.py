"""The queue: submitting jobs, running them and recovering them."""
