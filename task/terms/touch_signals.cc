#include "task/terms/touch_signals.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "task/term_context.h"
#include "task/terms/cameras.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

Parameter FaceParameter(const char* cover) {
  return {"face",
          kChoice,
          "",
          absl::StrCat("The face that the ", cover,
                       " covers, as its outward direction in the geom's frame."),
          {},
          {"x", "-x", "y", "-y", "z", "-z"}};
}

// The face that the parameters `geom` and `face` name, with a grid of this size.
sim::Touch::Pad PadOf(TermContext& context, const char* rows, const char* columns) {
  const std::vector<int> geoms = context.Select("geom", mjOBJ_GEOM);
  if (geoms.size() > 1)
    context.Reject("geom",
                   absl::StrCat("matches ", geoms.size(),
                                " geoms, but must match one; give each geom its own signal"));
  const std::string face = context.Text("face");
  return {.geom = geoms.empty() ? 0 : geoms.front(),
          .axis = face.back() - 'x',
          .sign = face.front() == '-' ? -1 : 1,
          .rows = context.Count(rows),
          .columns = context.Count(columns)};
}

Signal TouchSignal(policy::InputSpec spec, size_t first) {
  return {std::move(spec), [first](const View& view, std::span<float> out) {
            mju_n2f(out.data(), &view.robot.touch[first], static_cast<int>(out.size()));
          }};
}

Signal Wrench(TermContext& context) {
  return TouchSignal(
      {context.term_name(), 6, "N and N m", "force and then torque, in " + context.Text("mount")},
      context.world().requests.touch().AddWrench(context.Frame("mount"), context.model()));
}

Signal Taxels(TermContext& context) {
  const sim::Touch::Pad pad = PadOf(context, "rows", "columns");
  return TouchSignal({context.term_name(), pad.rows * pad.columns, "N", "row by row"},
                     context.world().requests.touch().AddPad(pad));
}

std::vector<sim::GelPoint> MarkersOf(TermContext& context) {
  std::vector<sim::GelPoint> markers;
  if (context.Has("markers")) {
    for (const auto& [across, down] : context.Pairs("markers")) markers.push_back({across, down});
    if (markers.size() > sim::kMostMarkers)
      context.Reject("markers", absl::StrCat("has ", markers.size(), " places; the limit is ",
                                             sim::kMostMarkers));
    return markers;
  }
  const int side = context.Count("marker_grid");
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      markers.push_back({(column + 0.5) / side, (row + 0.5) / side});
  }
  return markers;
}

std::vector<double> BackgroundOf(TermContext& context) {
  std::vector<double> values = context.Numbers("background");
  const auto side = static_cast<size_t>(std::sqrt(values.size() / 3));
  if (values.size() != 3 * side * side)
    context.Reject(
        "background",
        absl::StrCat("has ", values.size(), " numbers; it needs 3 for each cell of a square grid"));
  return side > 0 ? values : std::vector{0.45, 0.45, 0.45};
}

Signal OpticalTouch(TermContext& context) {
  const sim::Touch::Pad pad = PadOf(context, "height", "width");
  if (context.model().geom_type[pad.geom] != mjGEOM_BOX)
    context.Reject("geom",
                   "must be a box; add one under scene.objects, with the finger as its parent");
  const sim::Gel gel{.image = {pad.rows, pad.columns, 3},
                     .geom = pad.geom,
                     .axis = pad.axis,
                     .sign = pad.sign,
                     .thickness_m = context.Number("thickness_mm") / 1000,
                     .young_modulus_pa = context.Number("young_modulus_pa"),
                     .dome_m = context.Number("dome_mm") / 1000,
                     .blur_m = context.Number("blur_mm") / 1000,
                     .background = BackgroundOf(context),
                     .markers = MarkersOf(context),
                     .marker_size = context.Number("marker_size"),
                     .marker_contrast = context.Number("marker_contrast"),
                     .channel = ChannelOfSignal(context)};
  Signal signal = RenderedSignal(
      context,
      {.name = context.term_name(),
       .size = gel.image.size(),
       .unit = "1",
       .frame = "rows from the top; red, green and blue from 0 to 1",
       .image = gel.image},
      [gel](const View& view, std::span<const float> sample, std::span<float> image) {
        view.renderer->Render(gel, view.looks, sample, image);
      });
  // The wrench follows the positions in the sample, so that a delay applies to both.
  const Signal wrench = TouchSignal(
      {}, context.world().requests.touch().AddWrench({mjOBJ_GEOM, pad.geom}, context.model()));
  signal.sample_size += 6;
  signal.read = [positions = signal.read, forces = wrench.read](const View& view,
                                                                std::span<float> out) {
    positions(view, out.first(out.size() - 6));
    forces(view, out.last(6));
  };
  return signal;
}

}  // namespace

Catalog<Signal> ForceSignals() {
  return {
      {"wrench",
       "A force-torque sensor. It reads the force in N and then the torque in N m that contacts "
       "put on a body and its descendants, in the frame of `mount`, averaged over a control step. "
       "Weight and inertia are left out, as by a sensor that compensates for them.",
       {{"mount", kText, "",
         "The site, body or geom that gives the sensor its frame. The sensor measures the contacts "
         "of the body that this belongs to."}},
       Wrench},
      {"taxels",
       "A tactile array. It reads the normal force on each cell of a grid over one face of a geom, "
       "in N, row by row and averaged over a control step.",
       {{"geom", kNames, "", "The geom that carries the grid."},
        FaceParameter("grid"),
        {"rows",
         kNumber,
         "4",
         "The number of rows. They are spaced along the geom's y axis on an x face, along z on a y "
         "face, and along x on a z face.",
         {1, 32}},
        {"columns",
         kNumber,
         "4",
         "The number of columns. They are spaced along the geom's z axis on an x face, along x on "
         "a y face, and along y on a z face.",
         {1, 32}}},
       Taxels},
  };
}

Definition<Signal> OpticalTouchSignal() {
  return {
      "optical_touch",
      "The colour image of a gel, as DIGIT and GelSight give it. Three lights show its "
      "indentation, and its markers move with the shear. Rows and columns lie as those of `taxels` "
      "do.",
      {{"geom", kNames, "", "The box that carries the gel."},
       FaceParameter("gel"),
       {"width", kNumber, "16", "The image's width, in pixels.", {2, sim::kLongestImageSide}},
       {"height", kNumber, "16", "The image's height, in pixels.", {2, sim::kLongestImageSide}},
       {"thickness_mm",
        kNumber,
        "2",
        "The gel's thickness, in mm. No indentation is deeper.",
        {0.01, 100}},
       {"young_modulus_pa", kNumber, "1e5", "The gel's stiffness, in Pa.", {100, 1e10}},
       {"dome_mm",
        kNumber,
        "0.5",
        "How far the gel's corners lie behind its middle, in mm.",
        {0, 100}},
       {"blur_mm",
        kNumber,
        "0.4",
        "The standard deviation with which the gel's skin rounds off edges, in mm.",
        {0, 100}},
       {"background",
        kChoiceOrNumbers,
        "grey",
        "The image without contact or markers: red, green and blue for each cell of a square "
        "grid, row by row. `landfall gel-frame` measures it.",
        {0, 1},
        {"grey"}},
       {"marker_grid",
        kNumber,
        "4",
        "The number of markers in each row and column, unless `markers` lists them. 0 means none.",
        {0, 32}},
       {.name = "markers",
        .kind = kPairs,
        .doc = "The markers' places, as shares of the image's width and height from its top left "
               "corner. There may be up to 1,024.",
        .limits = {0, 1},
        .is_optional = true},
       {"marker_size",
        kNumber,
        "0.1",
        "A marker's diameter, as a share of the image's width.",
        {0.001, 0.5}},
       {"marker_contrast",
        kNumber,
        "0.8",
        "The share of the light that a marker takes away.",
        {0, 1}}},
      OpticalTouch,
      {.is_gel = true}};
}

}  // namespace landfall::task
