"""What can be measured from a focus."""
