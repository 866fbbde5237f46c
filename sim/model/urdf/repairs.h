#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::sim::urdf {

// Collects what a conversion changes or leaves out, and where it departs from MuJoCo's own reader.
class Repairs {
 public:
  // Records that `what` was done to the link, joint or setting `name`. `name` may be text from the
  // user's file, and is made printable.
  void Note(const std::string& what, std::string_view name);

  // A line for each kind, as "what: name, name".
  [[nodiscard]] std::vector<std::string> Lines() const;

 private:
  std::map<std::string, std::vector<std::string>> names_;
};

}  // namespace landfall::sim::urdf
