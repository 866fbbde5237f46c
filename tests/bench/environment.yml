# The peers that `make bench` compares with. They have the same PyTorch build and MuJoCo version as Landfall.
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
      - gymnasium[mujoco]==1.2.2  # as RLlib asks
      - stable-baselines3==2.9.2
      - envpool==1.2.7
      - ray[rllib]==2.61.0
