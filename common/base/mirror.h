#pragma once

#include <algorithm>
#include <initializer_list>
#include <vector>

namespace landfall {

// What swapping left and right does to a vector: value i of the image is signs[i] times value
// partners[i]. Mirroring twice changes nothing. An empty Mirror means that there is no symmetry.
struct Mirror {
  // A mirror that only changes signs: each value is its own partner.
  static Mirror Signs(std::initializer_list<float> values) {
    Mirror mirror;
    for (const float sign : values) mirror.Add(mirror.size(), sign);
    return mirror;
  }

  static Mirror Identity(int size) {
    Mirror mirror;
    for (int i = 0; i < size; ++i) mirror.Add(i, 1);
    return mirror;
  }

  [[nodiscard]] int size() const { return static_cast<int>(partners.size()); }
  [[nodiscard]] bool empty() const { return partners.empty(); }

  void Add(int partner, float sign) {
    partners.push_back(partner);
    signs.push_back(sign);
  }

  // Extends the mirror to a vector whose further values have the mirror `other`.
  void Append(const Mirror& other) {
    const int start = size();
    for (int i = 0; i < other.size(); ++i) Add(start + other.partners[i], other.signs[i]);
  }

  // The mirror of `count` values from `first` on. Their partners must be among them.
  [[nodiscard]] Mirror Part(int first, int count) const {
    Mirror part;
    for (int i = first; !empty() && i < first + count; ++i) part.Add(partners[i] - first, signs[i]);
    return part;
  }

  // The mirror of the values at these indices. It is empty unless each has its partner among them.
  [[nodiscard]] Mirror Picked(const std::vector<int>& picks) const {
    Mirror picked;
    for (const int pick : picks) {
      if (pick >= size()) return {};
      const auto partner = std::ranges::find(picks, partners[pick]);
      if (partner == picks.end()) return {};
      picked.Add(static_cast<int>(partner - picks.begin()), signs[pick]);
    }
    return picked;
  }

  std::vector<int> partners;
  std::vector<float> signs;
};

}  // namespace landfall
