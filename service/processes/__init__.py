"""The processes that `centroidal serve` and `centroidal worker` run."""

EXIT_BAD_SETUP = 78  # EX_CONFIG: starting the process again would not help.
