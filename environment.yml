# The compiler and every library. `make` creates this environment outside the checkout.
name: landfall
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=15.2
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - libmujoco=3.12.0
  - libtorch=2.14.1=cpu_mkl*
  - ucc=1.8.0
  - libgrpc=1.83.1
  - libprotobuf=7.35.1
  - libabseil=20260526
  - yaml-cpp=0.8.0
  - tinyxml2=11.0.0
  - assimp=6.0.5
  - libcoacd=1.0.14
  - meshoptimizer=1.0.1
  - muparser=2.3.5
  - bullet-cpp=3.25
  - ceres-solver=2.2.0=cpulgpl*  # the other builds link GPL code
  - eigen=3.4
  - libhwy=1.4.0
  - libonnx=1.22.0
  - libzip=1.12.1
  - embree=4.4.1
  - giflib=6.1
  - lodepng=20220109
  - openh264=2.6.0
  - prometheus-cpp=1.3.0
  - openssl=3.6
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - gtest=1.17.0
  - gmock=1.17.0
