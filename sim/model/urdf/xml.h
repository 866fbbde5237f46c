// Helpers for reading URDF and writing MJCF with TinyXML-2.
#pragma once

#include <tinyxml2.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace landfall::sim::urdf {

using Element = tinyxml2::XMLElement;

// A null `name` matches every element, and a null `parent` has no children.
std::vector<const Element*> Children(const Element* parent, const char* name = nullptr);
const Element* Child(const Element* parent, const char* name = nullptr);

// The attribute's value. Empty if `element` is null or has no such attribute.
std::string_view AttributeOf(const Element* element, const char* name);

// An InvalidArgument error of the form "FILE:LINE: message".
absl::Status ErrorAt(std::string_view file_name, int line, std::string_view message);

Element* Add(Element* parent, const char* name,
             std::initializer_list<std::pair<const char*, std::string>> attributes = {});

// The numbers separated by spaces, each with enough digits to be read back exactly.
std::string NumbersText(std::span<const double> numbers);

std::string DocumentText(const tinyxml2::XMLDocument& document);

}  // namespace landfall::sim::urdf
