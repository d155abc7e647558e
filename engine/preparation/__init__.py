"""From a typed table to the matrix that is clustered: learnt once, stored as a plan, and replayed exactly."""
