"""Pictures of a focus."""

import lazy_loader

__getattr__ = lazy_loader.attach(__name__, ["charts"])[0]
