"""What an outside user would write to drive Orrery. It shares no code with the project."""

TIMEOUT_S = 20  # for what should take moments
ADMIN_TOKEN = "the-admin-token-of-the-tests"
