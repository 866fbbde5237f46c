# Other people's programs that must be able to read what Landfall serves and writes, or agree with it.
name: landfall-outside
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - buf=1.66
  - grpcurl=1.9
  - jsonschema=4
  - pyyaml=6
  - pytorch=2.14.1=cpu_mkl*
  - pip
  - pip:
      - mujoco==3.12.0
      - gymnasium[mujoco]==1.4.0
      - av==16.*
      - onnx==1.*
      - onnxruntime==1.*
      - pillow==12.*
      - playwright==1.*
      - pyarrow==27.0.0
      - rosbags==0.11.9
      - rsl-rl-lib==6.1.0
      - stable-baselines3==2.9.2
      - tensorboard==2.*
      - viser==1.1.1
