#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "task/term.h"
#include "task/term_context.h"
#include "task/terms/cameras.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

// An orientation has no scale, and its errors are rotations, so it takes only the additive noise.
std::vector<Parameter> FaultParameters(const std::string& unit, bool additive_only = false) {
  const std::string in_unit = unit.empty() ? "." : (unit == "_rad" ? ", in rad." : ", in rad/s.");
  const auto each = [](std::string name, const std::string& doc, double max = 1000) {
    return Parameter{std::move(name), kNumberByName, "0", doc, {0, max}};
  };
  std::vector<Parameter> parameters = {
      each("uniform" + unit, "The largest uniform white noise, in either direction" + in_unit),
      each("gaussian" + unit, "The standard deviation of Gaussian white noise" + in_unit),
      each("correlated" + unit,
           "The standard deviation of Gaussian noise that changes slowly" + in_unit),
      {"correlation_s",
       kNumber,
       "0.1",
       "The time over which the correlation of the `correlated" + unit +
           "` noise falls to 1/e, in s.",
       {1e-4, 3600}},
      each("bias" + unit,
           "The largest constant offset, in either direction, drawn once per episode" + in_unit),
      each("drift" + unit,
           "The standard deviation that a random walk of the offset reaches after 1 s" + in_unit)};
  if (additive_only) return parameters;
  parameters.push_back(each(
      "scale_error",
      "The largest relative error of the reading, in either direction, drawn once per episode.",
      1));
  parameters.push_back(
      each("resolution" + unit, "If above 0, readings are rounded to multiples of this" + in_unit));
  parameters.push_back(each("dropout", "The probability that a reading is 0.", 1));
  parameters.push_back(each("saturation" + unit,
                            "If above 0, the largest magnitude that the sensor can read" + in_unit,
                            1e6));
  return parameters;
}

// The additive errors of one sensor's channels.
class AdditiveNoise {
 public:
  AdditiveNoise(TermContext& context, const std::string& unit, const sim::NameSet& channels)
      : uniform_(context.Assign("uniform" + unit, channels, 0)),
        gaussian_(context.Assign("gaussian" + unit, channels, 0)),
        correlated_(context.Assign("correlated" + unit, channels, 0)),
        bias_(context.Assign("bias" + unit, channels, 0)),
        drift_(context.Assign("drift" + unit, channels, 0)),
        correlation_s_(context.Number("correlation_s")),
        remembers_(!AllZero(correlated_) || !AllZero(bias_) || !AllZero(drift_)) {}

  static bool AllZero(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return value == 0; });
  }

  // Per channel: the bias with its drift, the correlated noise, and the time of the last reading.
  [[nodiscard]] size_t memory_size() const { return remembers_ ? 3 * uniform_.size() : 0; }

  double Next(size_t channel, const View& view, Random& random, std::span<double> memory) const {
    double error = random.Uniform(-uniform_[channel], uniform_[channel]);
    if (gaussian_[channel] > 0) error += gaussian_[channel] * random.Normal();
    if (!remembers_) return error;
    double& offset = memory[3 * channel];
    double& slow = memory[3 * channel + 1];
    const double elapsed_s = view.time_s - std::exchange(memory[3 * channel + 2], view.time_s);
    const bool first = view.step == 0;
    offset += first ? random.Uniform(-bias_[channel], bias_[channel])
                    : drift_[channel] * std::sqrt(elapsed_s) * random.Normal();
    slow = random.Wander(slow, correlated_[channel],
                         first ? 0 : std::exp(-elapsed_s / correlation_s_));
    return error + offset + slow;
  }

 private:
  std::vector<double> uniform_;
  std::vector<double> gaussian_;
  std::vector<double> correlated_;
  std::vector<double> bias_;
  std::vector<double> drift_;
  double correlation_s_;
  bool remembers_;
};

sim::NameSet Axes() { return {"axis", {"x", "y", "z"}}; }

Sensor VectorSensor(TermContext& context, const std::string& unit, const sim::NameSet& channels) {
  const AdditiveNoise errors(context, unit, channels);
  const std::vector<double> scale = context.Assign("scale_error", channels, 0);
  const size_t scales = AdditiveNoise::AllZero(scale) ? 0 : scale.size();
  return {
      [=, resolution = context.Assign("resolution" + unit, channels, 0),
       saturation = context.Assign("saturation" + unit, channels, 0),
       dropout = context.Assign("dropout", channels, 0)](
          const View& view, Random& random, std::span<double> memory, std::span<float> values) {
        for (size_t i = 0; i < values.size(); ++i) {
          if (scales > 0) {
            if (view.step == 0) memory[i] = random.Uniform(-scale[i], scale[i]);
            values[i] *= static_cast<float>(1 + memory[i]);
          }
          values[i] += static_cast<float>(errors.Next(i, view, random, memory.subspan(scales)));
          if (saturation[i] > 0)
            values[i] =
                static_cast<float>(std::clamp<double>(values[i], -saturation[i], saturation[i]));
          if (resolution[i] > 0)
            values[i] = static_cast<float>(std::round(values[i] / resolution[i]) * resolution[i]);
          if (dropout[i] > 0 && random.Uniform() < dropout[i]) values[i] = 0;
        }
      },
      scales + errors.memory_size()};
}

Sensor OrientationSensor(TermContext& context) {
  const AdditiveNoise errors(context, "_rad", Axes());
  return {[errors](const View& view, Random& random, std::span<double> memory,
                   std::span<float> values) {
            std::array<mjtNum, 3> turn{};
            for (size_t i = 0; i < turn.size(); ++i) turn[i] = errors.Next(i, view, random, memory);
            std::array<mjtNum, 4> quaternion{};
            mju_f2n(quaternion.data(), values.data(), 4);
            mju_quatIntegrate(quaternion.data(), turn.data(), 1);
            mju_n2f(values.data(), quaternion.data(), 4);
          },
          errors.memory_size()};
}

}  // namespace

Catalog<Sensor> SensorTerms(std::span<const Signal> named) {
  Catalog<Sensor> catalog = {
      {"joint_pos",
       "Noise in the joint encoders' positions. Each parameter except `correlation_s` is one "
       "number or a mapping by joint.",
       FaultParameters("_rad"),
       [](TermContext& context) {
         return VectorSensor(context, "_rad", context.robot().JointNames());
       }},
      {"joint_vel",
       "Noise in the joints' velocity estimates. Each parameter except `correlation_s` is one "
       "number or a mapping by joint.",
       FaultParameters("_rad_s"),
       [](TermContext& context) {
         return VectorSensor(context, "_rad_s", context.robot().JointNames());
       }},
      {"base_ang_vel",
       "Noise in the gyroscope. Each parameter except `correlation_s` is one number or a mapping "
       "by the IMU's axes `x`, `y` and `z`.",
       FaultParameters("_rad_s"),
       [](TermContext& context) { return VectorSensor(context, "_rad_s", Axes()); }},
      {"base_quat",
       "Noise in the IMU's orientation estimate, as rotations about its own axes. Each parameter "
       "except `correlation_s` is one number or a mapping by the axes `x`, `y` and `z`.",
       FaultParameters("_rad", /*additive_only=*/true), OrientationSensor},
  };
  for (const Signal& signal : named) {
    if (signal.spec.image.channels > 0) {
      catalog.push_back(CameraSensor(signal.spec.name, signal.spec.image));
      continue;
    }
    catalog.push_back(
        {signal.spec.name, "", FaultParameters(""), [spec = signal.spec](TermContext& context) {
           context.Require(
               !spec.privileged,
               "can add noise only to a measurable signal; set `measurable: true` on the signal");
           std::vector<std::string> channels(spec.size);
           for (size_t i = 0; i < channels.size(); ++i) channels[i] = std::to_string(i);
           return VectorSensor(context, "", {"index", channels});
         }});
  }
  return catalog;
}

}  // namespace landfall::task
