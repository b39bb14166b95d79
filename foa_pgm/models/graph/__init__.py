"""What a factor is, and how a model's factors become the arrays of inference."""
