"""What lasts: datasets, jobs, models and aliases."""

import re

TENANT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
