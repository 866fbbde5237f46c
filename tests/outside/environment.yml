# Other people's programs that must be able to read what Landfall serves and writes, or agree with it.
name: landfall-outside
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - buf=1.66
  - grpcurl=1.9
  - tensorboard=2
  - jsonschema=4
  - pyyaml=6
  - pip
  - pip:
      - mujoco==3.12.0
      - gymnasium[mujoco]==1.4.0
      - av==16.*
      - onnx==1.*
      - onnxruntime==1.*
      - pillow==12.*
      - playwright==1.*
