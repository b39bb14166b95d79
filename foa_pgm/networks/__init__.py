"""The one way to write, start, batch and train a neural network. It knows only arrays."""
