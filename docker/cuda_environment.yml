# LibTorch for NVIDIA GPUs, with CUDA's headers. Only the module learner/ppo/libtorch is built
# against it, so its version need not be that of environment.yml.
name: landfall-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.10.0=cuda129_mkl*
  - cuda-version=12.9
  - cuda-cudart-dev
  - cuda-crt-dev_linux-64
