"""Who looks at whom, or at what, in a meeting.

Names are imported on first use, so that `foa --help` and the file readers do not wait for JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
