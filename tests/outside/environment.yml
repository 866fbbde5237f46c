# Other people's programs that must be able to read what Landfall serves and writes, or agree with it.
name: landfall-outside
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - grpcurl=1.9
  - tensorboard=2
  - gymnasium=1
  - mujoco-python=3.12.0
  - imageio
  - jsonschema=4
  - pyyaml=6
