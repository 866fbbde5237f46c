# The newest MuJoCo and MuJoCo Warp, whose physics steps `make bench-lanes` compares with the lanes engine's.
name: landfall-stepping
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - mujoco==4.2.0
      - mujoco-warp==4.2.0
      - pyyaml==6.0.3
