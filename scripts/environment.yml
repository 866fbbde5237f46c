# The formatters, the linters and the Python that runs the scripts. `make` and `make demo` need none of them.
name: landfall-checkers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.0  # for the sanitized build, and for clang-tidy's built-in headers
  - python=3.11
  - pip
  - ruff=0.16.9
  - mypy=2.3.0
  - numpy=2  # for its types
