"""Cases and trees as arrays, and the compiled loops over them.

A module with a .pxd file is compiled by Cython, and also runs as it is. The .pxd gives C types
to its attributes, methods and constants, imported ones included. Arrays are held as memoryviews,
which give plain ints and floats in both modes.
"""

from treegen.errors import TreegenError

try:
    from treegen.learner.kernel import sorting  # noqa: F401
except ModuleNotFoundError as error:
    raise TreegenError(
        f"treegen was installed without a C compiler, and so needs {error.name} to learn. "
        "Run `pip install Cython`, or install a compiler and then treegen again."
    ) from None
