"""What an outside user would write to drive Orrery. It shares no code with the project."""

TIMEOUT_S = 90  # for what should take moments, even on a slow and busy machine
LONG_LEASE_S = 60  # A busy machine does not cost a node this lease.
ADMIN_TOKEN = "the-admin-token-of-the-tests"
