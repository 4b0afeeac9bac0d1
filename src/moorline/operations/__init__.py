"""This package holds what a user can do, to one project's memory or to the installation."""
