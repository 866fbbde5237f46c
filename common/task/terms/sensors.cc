#include <algorithm>
#include <array>

#include "common/task/binder.h"
#include "common/task/term.h"

namespace landfall::task {
namespace {

Parameter Noise(const char* name) {
  return {
      name, Parameter::Kind::kNumber, "0", "Uniform noise of up to this, either way.", {0, 1000}};
}

Sensor UniformNoise(double amplitude) {
  return [amplitude](Random& random, std::span<float> values) {
    for (float& value : values) value += static_cast<float>(random.Uniform(-amplitude, amplitude));
  };
}

Sensor RotationNoise(double amplitude_rad) {
  return [amplitude_rad](Random& random, std::span<float> values) {
    std::array<mjtNum, 3> rotation{};
    for (mjtNum& angle : rotation) angle = random.Uniform(-amplitude_rad, amplitude_rad);
    std::array<mjtNum, 4> quaternion{};
    mju_f2n(quaternion.data(), values.data(), 4);
    mju_quatIntegrate(quaternion.data(), rotation.data(), 1);
    mju_n2f(values.data(), quaternion.data(), 4);
  };
}

}  // namespace

Catalog<Sensor> SensorTerms() {
  return {
      {"joint_pos",
       "The joint encoders.",
       {Noise("noise_rad")},
       [](Binder& binder) { return UniformNoise(binder.Number("noise_rad")); }},
      {"joint_vel",
       "The joints' velocity estimates.",
       {Noise("noise_rad_s")},
       [](Binder& binder) { return UniformNoise(binder.Number("noise_rad_s")); }},
      {"base_ang_vel",
       "The gyroscope.",
       {Noise("noise_rad_s")},
       [](Binder& binder) { return UniformNoise(binder.Number("noise_rad_s")); }},
      {"base_quat",
       "The orientation estimate. Its noise is a turn about each of the base's axes.",
       {Noise("noise_rad")},
       [](Binder& binder) { return RotationNoise(binder.Number("noise_rad")); }},
  };
}

}  // namespace landfall::task
