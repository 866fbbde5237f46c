// The families of randomizers, each in its own file, and the helpers that they share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "task/term.h"
#include "task/term_context.h"

namespace landfall::task {

Catalog<Randomizer> BodyRandomizers();
Catalog<Randomizer> ObjectRandomizers();
Catalog<Randomizer> JointRandomizers();
Catalog<Randomizer> MotorRandomizers();
Catalog<Randomizer> TransmissionRandomizers();
Catalog<Randomizer> ContactRandomizers();
Catalog<Randomizer> ChannelRandomizers();
Catalog<Randomizer> DisturbanceRandomizers();
Catalog<Randomizer> CameraRandomizers();
Catalog<Randomizer> GelRandomizers();

inline constexpr std::string_view kMeshChoice = "mesh_choice";
inline constexpr size_t kCommonRandomizerParameters = 5;

// Returns the parameters that every randomizer has, followed by `more`. `limits` bound its `range`,
// in the curriculum's stages too.
std::vector<Parameter> DrawnFrom(sim::Limits limits, const std::vector<Parameter>& more = {});

// Returns the parameter `name`, which selects elements such as joints, and the parameter `each`.
std::vector<Parameter> SelectionParameters(const std::string& name, const std::string& fallback,
                                           const std::string& doc);

inline double ApplyChange(Change change, double value, double draw) {
  if (change == Change::kScale) return value * draw;
  return change == Change::kOffset ? std::max(0.0, value + draw) : draw;
}

// A randomizer that calls `change(index, draw, physics)` for each of the indices.
template <typename Function>
Randomizer ForEach(std::vector<int> indices, const Function& change) {
  return {[indices = std::move(indices), change](Draw& draw, sim::MutablePhysics& physics) {
    for (const int index : indices) change(index, draw.Next(), physics);
  }};
}

// ForEach over the joints that the parameter `joints` selects.
template <typename Function>
Randomizer ForEachJoint(TermContext& context, Function change) {
  return ForEach(context.Select("joints", context.robot().JointNames()), change);
}

// A number that each element has, and that a draw can scale, add to or replace.
struct RandomizedProperty {
  // The types are NAME_scale, NAME_offset_UNIT and NAME_UNIT.
  std::string name;
  std::string unit_suffix;
  // For the reference: the unit in words, and a noun phrase for the property.
  std::string unit;
  std::string doc;
  sim::Limits limits;
  std::vector<Parameter> elements;
  std::function<Randomizer(TermContext&, Change)> bind;
  Category category;
};

void AddScaleOffsetAndSet(const RandomizedProperty& property, Catalog<Randomizer>& catalog);

// The bodies that the parameter `bodies` selects, or the base if its list is empty.
std::vector<int> BodiesOrBase(TermContext& context);

sim::Vector3 RandomDirection(Random& random);

}  // namespace landfall::task
