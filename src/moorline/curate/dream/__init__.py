"""A dream reads notes and sessions, and proposes changes for the user to approve."""
