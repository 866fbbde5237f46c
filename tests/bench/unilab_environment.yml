# UniLab needs an older MuJoCo and an older rsl_rl than the other peers have.
name: landfall-unilab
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
      - unilab[mujoco]==1.5.2
      - rsl-rl-lib==5.5.2
