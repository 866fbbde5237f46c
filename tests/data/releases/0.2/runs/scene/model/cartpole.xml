<mujoco model="cartpole">
  <size memory="100K"/>
  <worldbody>
    <body name="cart" pos="0 0 1">
      <joint name="slider" type="slide" axis="1 0 0" range="-2 2" damping="0.5" actuatorfrcrange="-40 40"/>
      <geom name="cart" type="box" size="0.1 0.05 0.05" mass="1"/>
      <body name="pole">
        <joint name="pivot" axis="0 1 0"/>
        <geom name="pole" type="capsule" fromto="0 0 0 0 0 1" size="0.02" mass="0.2"/>
      </body>
    </body>
  </worldbody>
</mujoco>
