<!--
  Bitcraze Crazyflie 2, 31.9 g. Mass, inertia, rotor places, thrust limits and yaw torque are the
  figures published in utiasDSL's drone-models for the cf2x_L250. A control is one rotor's thrust, in N.

  The viscosity is not air's: it gives this body the published linear drag, about 0.014 N s/m, most of
  which comes from the rotors.
-->
<mujoco model="crazyflie">
  <option density="1.2" viscosity="0.027"/>
  <size memory="256K"/>

  <default>
    <motor ctrlrange="0.0128 0.12"/>
    <site type="cylinder" size="0.02355 0.001" rgba="0.2 0.2 0.2 0.6"/>
  </default>

  <worldbody>
    <body name="base" simple="false">
      <freejoint name="root"/>
      <inertial mass="0.0319" pos="0 0 0" diaginertia="1.68e-5 1.68e-5 2.98e-5"/>
      <geom name="frame" type="cylinder" size="0.06 0.0125" rgba="0.2 0.45 0.8 1"/>
      <site name="m1" pos="0.03253 -0.03253 0"/>
      <site name="m2" pos="-0.03253 -0.03253 0"/>
      <site name="m3" pos="-0.03253 0.03253 0"/>
      <site name="m4" pos="0.03253 0.03253 0"/>
    </body>
  </worldbody>

  <actuator>
    <motor name="m1" site="m1" gear="0 0 1 0 0 -0.007351"/>
    <motor name="m2" site="m2" gear="0 0 1 0 0 0.007351"/>
    <motor name="m3" site="m3" gear="0 0 1 0 0 -0.007351"/>
    <motor name="m4" site="m4" gear="0 0 1 0 0 0.007351"/>
  </actuator>
</mujoco>
