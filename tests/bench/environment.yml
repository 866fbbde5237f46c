# The peer that `make bench` compares with. It has the same PyTorch build and MuJoCo version as Landfall.
name: landfall-peer
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - numpy=2
  - pyyaml=6
  - pip
  - pip:
      - mujoco==3.12.0
      - rsl-rl-lib==6.1.0
