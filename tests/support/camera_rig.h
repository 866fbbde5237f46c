// A ball and a crate on a floor, under a camera that hangs from the rig's wheel.
#pragma once

#include <string>
#include <vector>

#include "tests/support/rig.h"

namespace landfall {

// The camera is the signal `eye`, 1.5 m up, with 32 by 24 pixels over 60 degrees. At the start
// the top of its image is towards x.
class CameraRig : public Rig {
 public:
  static constexpr int kWidth = 32;
  static constexpr int kHeight = 24;

  explicit CameraRig(const Words& settings = {}, const std::string& type = "depth_camera")
      : Rig(kModel, WithCamera(type, settings)) {}

  std::vector<float> Image() { return {observation().begin(), observation().end() - 1}; }

  std::vector<float> NextImage(float torque = 0) {
    Step(torque);
    return Image();
  }

 private:
  static constexpr const char* kModel = R"(<mujoco><worldbody>
    <geom name="floor" type="plane" size="5 5 1"/>
    <geom name="ball" size=".25" pos=".2 -.4 .4" rgba=".8 .4 .2 1"/>
    <geom name="crate" type="box" size=".2 .25 .3" pos="-.2 .4 .3" rgba=".2 .6 .4 1"/>
    <body name="wheel" pos="0 0 1.5"><joint name="spin"/><inertial pos="0 0 0" mass="1" diaginertia=".3 .4 .5"/></body>
    </worldbody></mujoco>)";

  static Words WithCamera(const std::string& type, Words settings) {
    settings.insert(
        settings.begin(),
        {"signals.eye={mount: wheel, looks: [0, 0, -1], up: [1, 0, 0], height: 24, view_deg: 60}",
         "signals.eye.type=" + type, "observations.actor.eye={}", "physics.timestep_ms=10"});
    return settings;
  }
};

}  // namespace landfall
