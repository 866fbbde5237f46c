# Other people's programs that must be able to read what Landfall serves and writes.
name: landfall-outside
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - grpcurl=1.9
  - tensorboard=2
