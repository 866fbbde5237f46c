# `make package` builds this with rattler-build. The versions are those of environment.yml.
package:
  name: landfall
  version: 0.2.0

source:
  path: ../..

build:
  python:
    entry_points:
      - landfall-convert = landfall.recordings.command:main
      - landfall-view = landfall.view.command:main
  script:
    env:
      LANDFALL_COMMIT: ${{ env.get("LANDFALL_COMMIT", default="unknown") }}
    content:
      - >-
        cmake -S . -B build-conda -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX="$PREFIX"
        -DCMAKE_PREFIX_PATH="$PREFIX" -DLANDFALL_COMMIT="$LANDFALL_COMMIT"
        -DLANDFALL_TESTS=OFF -DLANDFALL_BUNDLE=OFF -DLANDFALL_WERROR=OFF
        -DLANDFALL_PYTHON=ON -DPython_EXECUTABLE="$PYTHON" -DLANDFALL_PYTHON_FOLDER="$SP_DIR"
      - cmake --build build-conda --parallel "$CPU_COUNT" --target programs _core
      - cmake --install build-conda

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
  host:
    - libmujoco 3.12.0.*
    - libtorch 2.14.1.* cpu_mkl*
    - ucc 1.8.0.*
    - libgrpc 1.83.1.*
    - libprotobuf 7.35.1.*
    - libabseil 20260526.*
    - yaml-cpp 0.8.0.*
    - tinyxml2 11.0.0.*
    - assimp 6.0.5.*
    - libcoacd 1.0.14.*
    - meshoptimizer 1.0.1.*
    - muparser 2.3.5.*
    - bullet-cpp 3.25.*
    - ceres-solver 2.2.0.* cpulgpl*
    - eigen 3.4.*
    - libhwy 1.4.0.*
    - libonnx 1.22.0.*
    - libzip 1.12.1.*
    - embree 4.4.1.*
    - giflib 6.1.*
    - lodepng 20220109.*
    - openh264 2.6.0.*
    - prometheus-cpp 1.3.0.*
    - openssl 3.6.*
    - cli11 2.7.2.*
    - nlohmann_json 3.12.0.*
    - python 3.12.*  # the only one for which libcoacd's OpenVDB is built
    - nanobind 2.12.0.*
  run:
    - python
    - meshoptimizer 1.0.1.*  # it declares no run dependency itself
    - gymnasium >=1.1
    - numpy >=1.26

tests:
  - script:
      - landfall-learner --version
      - landfall-worker --version
      - landfall train go2_walk --out run --set budget.samples=1
      - landfall train panda_lift_lumps --out scans --set budget.samples=1
      - python -c "import landfall; landfall.make_vec('go2_walk', 16).reset()"
      - landfall-view --help
  - package_contents:
      files:
        - share/bash-completion/completions/landfall

about:
  summary: Trains robot policies in simulation, under the variety that real hardware has
  license: Apache-2.0
  license_file: LICENSE
