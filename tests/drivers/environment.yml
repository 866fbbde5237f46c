# The Python of the drivers' peers. Unitree's SDK needs cyclonedds 0.10.2, whose last wheel is for 3.10.
name: landfall-drivers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10
  - pip
