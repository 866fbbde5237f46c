#include "sim/model/urdf/xml.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"

namespace landfall::sim::urdf {

std::vector<const Element*> Children(const Element* parent, const char* name) {
  std::vector<const Element*> children;
  for (const Element* child = Child(parent, name); child != nullptr;
       child = child->NextSiblingElement(name))
    children.push_back(child);
  return children;
}

const Element* Child(const Element* parent, const char* name) {
  return parent == nullptr ? nullptr : parent->FirstChildElement(name);
}

std::string_view AttributeOf(const Element* element, const char* name) {
  const char* text = element == nullptr ? nullptr : element->Attribute(name);
  return text != nullptr ? text : "";
}

absl::Status ErrorAt(std::string_view file_name, int line, std::string_view message) {
  return absl::InvalidArgumentError(absl::StrCat(file_name, ":", line, ": ", message));
}

Element* Add(Element* parent, const char* name,
             std::initializer_list<std::pair<const char*, std::string>> attributes) {
  Element* element = parent->InsertNewChildElement(name);
  for (const auto& [key, value] : attributes) element->SetAttribute(key, value.c_str());
  return element;
}

std::string NumbersText(std::span<const double> numbers) {
  return absl::StrJoin(numbers, " ",
                       [](std::string* out, double number) { out->append(NumberText(number)); });
}

std::string DocumentText(const tinyxml2::XMLDocument& document) {
  tinyxml2::XMLPrinter printer;
  document.Print(&printer);
  return printer.CStr();
}

}  // namespace landfall::sim::urdf
