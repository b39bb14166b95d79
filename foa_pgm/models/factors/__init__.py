"""The factors that ship, a file for each."""
