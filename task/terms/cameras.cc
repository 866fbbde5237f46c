#include "task/terms/cameras.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "task/term_context.h"
#include "task/terms/depth_faults.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

sim::Camera CameraOf(TermContext& context, int channels) {
  const sim::Vector ahead{context.Vector("looks")};
  const sim::Vector right = ahead.Cross({context.Vector("up")});
  context.Require(
      right.Length() > 1e-9,
      "needs `looks` and `up` to be two directions that differ; they must not be parallel or zero");
  const Range range = channels == 1 ? context.Interval("range_m") : Range{0, 50};
  context.Require(range.low < range.high,
                  "needs `range_m` to be [nearest, farthest], with two different distances");
  return {.image = {context.Count("height"), context.Count("width"), channels},
          .mount = context.Frame("mount"),
          .position = {context.Vector("position_m")},
          .ahead = ahead.Unit(),
          .up = right.Cross(ahead).Unit(),
          .half_view = std::tan(context.Number("view_deg") * std::numbers::pi / 360),
          .nearest_m = range.low,
          .farthest_m = range.high,
          .readout_s = context.Number("readout_ms") / 1000,
          .exposure_s = channels == 1 ? 0 : context.Number("exposure_ms") / 1000,
          .channel = ChannelOfSignal(context)};
}

Signal CameraSignal(TermContext& context, int channels) {
  const sim::Camera camera = CameraOf(context, channels);
  return RenderedSignal(
      context,
      {.name = context.term_name(),
       .size = camera.image.size(),
       .unit = channels == 1 ? "m" : "1",
       .frame = channels == 1 ? "rows from the top; along the optical axis, and 0 for no return"
                              : "rows from the top; red, green and blue from 0 to 1",
       .image = camera.image},
      [camera](const View& view, std::span<const float> positions, std::span<float> image) {
        view.renderer->Render(camera, view.looks, positions, image);
      },
      /*needs_velocities=*/camera.readout_s + camera.exposure_s > 0);
}

std::vector<Parameter> CameraParameters(const std::vector<Parameter>& more) {
  std::vector<Parameter> parameters = {
      {"mount", kText, "world", "The site, body or geom that carries the camera."},
      {"position_m",
       kVector,
       "[0, 0, 0]",
       "The camera's position in the frame of `mount`, in m.",
       {-1000, 1000}},
      {"looks",
       kVector,
       "[1, 0, 0]",
       "The direction of the camera's optical axis, in the frame of `mount`.",
       {-1000, 1000}},
      {"up",
       kVector,
       "[0, 0, 1]",
       "The direction towards the top of the image, in the frame of `mount`.",
       {-1000, 1000}},
      {"width", kNumber, "32", "The image's width, in pixels.", {1, sim::kLongestImageSide}},
      {"height", kNumber, "32", "The image's height, in pixels.", {1, sim::kLongestImageSide}},
      {"view_deg", kNumber, "58", "The vertical field of view, in degrees.", {1, 150}},
      {"readout_ms",
       kNumber,
       "0",
       "A rolling shutter's time from the top row to the bottom row, in ms. 0 is a global shutter.",
       {0, 200}}};
  parameters.insert(parameters.end(), more.begin(), more.end());
  return parameters;
}

Sensor DepthSensor(TermContext& context, int width) {
  const DepthFaults faults{.gaussian_m = context.Number("gaussian_m"),
                           .correlation_px = context.Number("correlation_px"),
                           .disparity_step_per_m = context.Number("disparity_step_per_m"),
                           .edge_dropout = context.Number("edge_dropout"),
                           .edge_bleeding = context.Number("edge_bleeding"),
                           .shiny_dropout = context.Number("shiny_dropout"),
                           .flicker = context.Number("flicker")};
  std::vector<bool> shiny(context.model().ngeom);
  if (!context.IsEmptyList("shiny_geoms")) {
    for (const int geom : context.Select("shiny_geoms", mjOBJ_GEOM)) shiny[geom] = true;
  }
  return {
      [=](const View& view, Random& random, std::span<double> /*memory*/, std::span<float> depth) {
        faults.ApplyNoise(
            width, [&](size_t pixel) -> bool { return shiny[view.renderer->seen()[pixel]]; },
            random, depth);
      }};
}

Sensor ColourSensor(TermContext& context) {
  return {[deviation = static_cast<float>(context.Number("gaussian"))](
              const View& /*view*/, Random& random, std::span<double> /*memory*/,
              std::span<float> values) {
    std::array<float, 64> noise{};
    for (size_t i = 0; i < values.size(); ++i) {
      if (deviation > 0 && i % noise.size() == 0) random.FillNormal(noise);
      values[i] =
          std::rint(255 * std::clamp(values[i] + deviation * noise[i % noise.size()], 0.0F, 1.0F)) /
          255;
    }
  }};
}

}  // namespace

int ChannelOfSignal(const TermContext& context) {
  const std::vector<sim::ChannelSpec>& all = context.world().channels;
  return static_cast<int>(std::ranges::find(all, context.term_name(), &sim::ChannelSpec::name) -
                          all.begin());
}

Signal RenderedSignal(TermContext& context, policy::InputSpec spec, decltype(Signal::render) render,
                      bool needs_velocities) {
  context.world().casts_rays = true;
  const auto request = [&context](sim::ReadingRequests::Array array, size_t count) {
    std::vector<int> all(count);
    std::iota(all.begin(), all.end(), 0);
    return context.world().requests.AddEngineValues(array, all);
  };
  const size_t positions = context.model().nq;
  const size_t velocities = needs_velocities ? context.model().nv : 0;
  const size_t first = request(&mjData::qpos, positions);
  request(&mjData::qvel, velocities);
  return {.spec = std::move(spec),
          .read =
              [first](const View& view, std::span<float> out) {
                mju_n2f(out.data(), &view.robot.engine_values[first], static_cast<int>(out.size()));
              },
          .render = std::move(render),
          .sample_size = positions + velocities};
}

Catalog<Signal> CameraSignals() {
  return {{"depth_camera",
           "A depth image. Each pixel is a distance along the optical axis, in m.",
           CameraParameters({{"range_m",
                              kRange,
                              "[0.07, 3]",
                              "The nearest and farthest depths that the camera measures, in m. "
                              "Outside this range, a pixel reads 0.",
                              {0, 1000}}}),
           [](TermContext& context) { return CameraSignal(context, 1); },
           {.is_camera = true}},
          {"colour_camera",
           "A colour image, with red, green and blue from 0 to 1. The scene has one light, which "
           "casts shadows.",
           CameraParameters({{"exposure_ms",
                              kNumber,
                              "0",
                              "The time for which a pixel gathers light, in ms. It blurs what "
                              "moves, and does not change the brightness.",
                              {0, 200}}}),
           [](TermContext& context) { return CameraSignal(context, 3); },
           {.is_camera = true}}};
}

Definition<Sensor> CameraSensor(const std::string& name, const policy::ImageShape& image) {
  if (image.channels == 3) {
    return {name,
            "Adds noise to a colour image, of a camera or a gel, and rounds its values to 8 bits.",
            {{"gaussian",
              kNumber,
              "0",
              "The standard deviation of Gaussian noise, added before rounding. A pixel's values "
              "run from 0 to 1.",
              {0, 1}}},
            ColourSensor};
  }
  const auto chance = [](const char* key, const char* doc) {
    return Parameter{key, kNumber, "0", doc, {0, 1}};
  };
  return {name,
          "Adds noise to a depth camera's image. A pixel counts as on an edge if a neighbour's "
          "depth differs from its own by over 8%.",
          {{"gaussian_m",
            kNumber,
            "0",
            "The standard deviation of Gaussian noise at a depth of 1 m, in m. It grows with the "
            "square of the depth.",
            {0, 1}},
           {"correlation_px",
            kNumber,
            "0",
            "The distance over which the correlation of the `gaussian_m` noise falls to 1/e, in "
            "pixels.",
            {0, 1000}},
           {"disparity_step_per_m",
            kNumber,
            "0",
            "If above 0, the disparity (1 / depth) is rounded to multiples of this, in 1/m.",
            {0, 10}},
           chance("edge_dropout", "The probability that a pixel on an edge reads 0."),
           chance("edge_bleeding",
                  "The probability that a pixel on an edge reads a depth between those of the "
                  "edge's two sides."),
           chance("shiny_dropout",
                  "The probability that a pixel that shows one of `shiny_geoms` reads 0."),
           {"shiny_geoms", kNames, "[]", "The geoms that `shiny_dropout` applies to."},
           chance("flicker", "The probability that any pixel reads 0, drawn anew for each frame.")},
          [width = image.width](TermContext& context) { return DepthSensor(context, width); }};
}

}  // namespace landfall::task
