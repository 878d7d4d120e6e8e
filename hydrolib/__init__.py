"""Online fuzzy rainfall-runoff models, their benchmarks, and prediction intervals.

The public names are listed in ``__init__.pyi``. Each is imported when it is first used, so
``import hydrolib`` does not wait for Numba or statsmodels.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
