"""Pictures of a focus."""
