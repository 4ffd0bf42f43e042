"""The course's figures.

Most functions return a Matplotlib figure, and all leave pyplot's global state alone. Those that
take `ax` draw into one of the axes from `panels`. `show`, `table` and `diagram` display at once.
A chapter's own figures are in a submodule, such as `plots.nmf`, which loads when it is first used.
"""

import lazy_loader

# __init__.pyi lists the public names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
