"""A file for each family of primitives. All are imported when the back end first runs."""
