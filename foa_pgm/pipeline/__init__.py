"""Each command's whole job, as a function of the same name. See docs/api.md.

They print nothing and change no global setting. Each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
