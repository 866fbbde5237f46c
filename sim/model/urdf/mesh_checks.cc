#include "sim/model/urdf/mesh_checks.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/packed.h"
#include "common/base/text.h"
#include "sim/model/urdf/xml.h"

namespace landfall::sim::urdf {
namespace {

constexpr size_t kMostParts = 10'000;
constexpr int kDeepestPart = 100;
constexpr std::string_view kCutShort = "it is shorter than its header says";

// The true depth is not given, because that of a part which contains itself has no end.
absl::Status PartsTooDeep() {
  return TooMany(kDeepestPart + 1, "or more levels of nested parts", kDeepestPart);
}

size_t NumberAt(std::string_view bytes, size_t at) {
  return bytes.size() < at + sizeof(uint32_t)
             ? 0
             : Unpacked<uint32_t>(bytes.substr(at, sizeof(uint32_t)))[0];
}

absl::Status CheckObj(std::string_view text) {
  size_t faces = 0;
  size_t parts = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (line.starts_with('f')) ++faces;
    if (line.starts_with('o') || line.starts_with('g')) ++parts;
  }
  if (faces > kMostFacesRead) return TooMany(faces, "faces", kMostFacesRead);
  return parts > kMostParts ? TooMany(parts, "parts", kMostParts) : absl::OkStatus();
}

absl::Status CheckPly(std::string_view text) {
  const size_t end = text.find("end_header");
  if (end == std::string_view::npos) return Damaged("it has no whole PLY header");
  // In a text file, each item of an element has a line.
  size_t room = text.size() - end;
  for (const std::string_view line : absl::StrSplit(text.substr(0, end), absl::ByAnyChar("\r\n"))) {
    const std::vector<std::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    if (words.size() > 1 && words[0] == "format" && words[1] == "ascii") {
      const auto lines =
          absl::StrSplit(text.substr(end), absl::ByAnyChar("\r\n"), absl::SkipEmpty());
      room = std::distance(lines.begin(), lines.end()) - 1;
    }
    if (words.empty() || words[0] != "element") continue;
    size_t count = 0;
    if (words.size() < 3 || !absl::SimpleAtoi(words[2], &count)) return Damaged();
    if (count > room) return Damaged(kCutShort);
    room -= count;
    if (words[1] == "face" && count > kMostFacesRead)
      return TooMany(count, "faces", kMostFacesRead);
    if (count > 3 * kMostFacesRead)
      return TooMany(count, words[1] == "vertex" ? "vertices" : "elements", 3 * kMostFacesRead);
  }
  return absl::OkStatus();
}

absl::Status CheckStl(std::string_view bytes) {
  const std::optional<size_t> faces = FacesOfBinaryStl(bytes);
  if (!faces && bytes.find('\0') != std::string_view::npos && NumberAt(bytes, 80) > 0 &&
      !absl::StrContains(bytes, "facet"))
    return Damaged(kCutShort);
  return faces && *faces > kMostFacesRead ? TooMany(*faces, "faces", kMostFacesRead)
                                          : absl::OkStatus();
}

// Assimp reads a list of indices that holds any other character for ever, and fills the memory.
bool HoldsOnlyIntegers(const Element* list) {
  for (const tinyxml2::XMLNode* node = list->FirstChild(); node != nullptr;
       node = node->NextSibling()) {
    if (node->ToText() != nullptr &&
        std::string_view(node->Value()).find_first_not_of("0123456789+- \t\r\n") !=
            std::string_view::npos)
      return false;
  }
  return true;
}

class ColladaCheck {
 public:
  absl::Status Run(std::string_view text) {
    tinyxml2::XMLDocument document;
    if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS) return Damaged();
    const Element* top = document.FirstChildElement("COLLADA");
    if (top == nullptr || !Index(top, text.size())) return Damaged();
    for (const Element* library : Children(top, "library_visual_scenes")) {
      for (const Element* scene : Children(library)) ABSL_RETURN_IF_ERROR(Expand(scene, 0));
    }
    return absl::OkStatus();
  }

 private:
  // Indexes the nodes by id and by name. Returns false if an element's `count` exceeds the file's
  // size in bytes, or if a list of indices is not one.
  bool Index(const Element* element, size_t bytes) {
    if (element->Unsigned64Attribute("count") > bytes) return false;
    if (element->Name() == std::string_view("p") && !HoldsOnlyIntegers(element)) return false;
    if (const std::string_view name = element->Name(); name == "node" || name == "visual_scene") {
      const std::string_view id = AttributeOf(element, "id");
      nodes_.emplace(id, element);
      if (AttributeOf(element, "name") != id) names_.emplace(AttributeOf(element, "name"), element);
    }
    return std::ranges::all_of(Children(element),
                               [&](const Element* child) { return Index(child, bytes); });
  }

  // Counts the parts that `node` expands to. Fails as soon as they exceed a limit, as they do
  // for a node that contains itself.
  absl::Status Expand(const Element* node, int depth) {
    if (++parts_ > kMostParts) return TooMany(parts_, "or more parts", kMostParts);
    if (depth > kDeepestPart) return PartsTooDeep();
    std::vector<const Element*> children = Children(node, "node");
    for (const Element* instance : Children(node, "instance_node")) {
      const std::string_view url = AttributeOf(instance, "url");
      if (!url.starts_with('#')) continue;
      // Assimp resolves the URL against the nodes' names as well as their ids.
      for (const auto* index : {&nodes_, &names_}) {
        for (auto [each, end] = index->equal_range(url.substr(1)); each != end; ++each)
          children.push_back(each->second);
      }
      if (children.size() > kMostParts)
        return TooMany(children.size(), "or more parts", kMostParts);
    }
    for (const Element* child : children) ABSL_RETURN_IF_ERROR(Expand(child, depth + 1));
    return absl::OkStatus();
  }

  std::multimap<std::string_view, const Element*> nodes_;
  std::multimap<std::string_view, const Element*> names_;
  size_t parts_ = 0;
};

// The format requires that a node has at most one parent.
absl::Status CheckGltfNodes(const nlohmann::json& nodes) {
  if (nodes.size() > kMostParts) return TooMany(nodes.size(), "parts", kMostParts);
  std::map<size_t, size_t> parents;
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (!nodes.at(node).contains("children")) continue;
    for (const nlohmann::json& child : nodes.at(node).at("children")) {
      if (!parents.emplace(child.get<size_t>(), node).second) return Damaged();
    }
  }
  for (size_t node = 0; node < nodes.size(); ++node) {
    int depth = 0;
    for (size_t at = node; parents.contains(at); at = parents.at(at)) {
      if (++depth > kDeepestPart) return PartsTooDeep();
    }
  }
  return absl::OkStatus();
}

absl::Status CheckGltf(std::string_view text) {
  using Json = nlohmann::json;
  try {
    // Assimp's JSON parser is recursive, so the depth of nesting has to be bounded.
    bool is_too_deep = false;
    const Json file = Json::parse(text, [&is_too_deep](int depth, Json::parse_event_t, Json&) {
      is_too_deep = is_too_deep || depth > kDeepestPart;
      return !is_too_deep;
    });
    if (is_too_deep) return Damaged();
    // A face has three corners, each with a position, a normal and a few more attributes.
    double values = 0;
    for (const Json& accessor : file.at("accessors"))
      values += std::abs(accessor.at("count").get<double>());
    if (values > 12.0 * kMostFacesRead) {
      return TooMany(static_cast<size_t>(std::min(values, 1e18)), "indices and vertex attributes",
                     12 * kMostFacesRead);
    }
    return CheckGltfNodes(file.at("nodes"));
  } catch (const Json::exception&) {
    return Damaged();
  }
}

}  // namespace

absl::Status TooMany(size_t count, std::string_view things, size_t limit) {
  return absl::ResourceExhaustedError(absl::StrCat("has ", WithCommas(static_cast<int64_t>(count)),
                                                   " ", things, " (the limit is ",
                                                   WithCommas(static_cast<int64_t>(limit)), ")"));
}

absl::Status Damaged() { return absl::DataLossError("is damaged or flat"); }

absl::Status Damaged(std::string_view cause) {
  return absl::DataLossError(absl::StrCat("is damaged (", cause, ")"));
}

std::optional<size_t> FacesOfBinaryStl(std::string_view bytes) {
  const size_t faces = NumberAt(bytes, 80);
  return faces > 0 && bytes.size() >= 84 + 50 * faces ? std::optional(faces) : std::nullopt;
}

absl::Status CheckBeforeReading(std::string_view extension, std::string_view contents) {
  if (contents.empty()) return Damaged("it is empty");
  if (extension == ".stl") return CheckStl(contents);
  if (extension == ".obj") return CheckObj(contents);
  if (extension == ".ply") return CheckPly(contents);
  if (extension == ".dae") return ColladaCheck().Run(contents);
  if (extension == ".gltf") return CheckGltf(contents);
  // A GLB has a header of 12 bytes, and then the length, the type and the text of its JSON.
  if (extension == ".glb")
    return contents.size() < 20 ? Damaged()
                                : CheckGltf(contents.substr(20, NumberAt(contents, 12)));
  return absl::UnimplementedError("is not STL, OBJ, COLLADA, glTF or PLY");
}

}  // namespace landfall::sim::urdf
