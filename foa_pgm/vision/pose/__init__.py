"""The head-pose network, and how it is trained."""
