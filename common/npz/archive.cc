#include "common/npz/archive.h"

#include <zip.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"

namespace landfall::npz {
namespace {

constexpr size_t kMostAxes = 32;
constexpr size_t kMostElements = size_t{1} << 25;
constexpr size_t kMostTexts = size_t{1} << 16;

struct Header {
  // NumPy's code for the elements, such as "<f4".
  std::string_view type;
  bool is_column_major = false;
  std::vector<size_t> shape;
  size_t elements = 1;
};

absl::Status Damaged() { return absl::InvalidArgumentError("is damaged"); }

template <typename Number>
Number At(std::string_view bytes, size_t index) {
  Number number;
  std::memcpy(&number, &bytes[index * sizeof(Number)], sizeof(Number));
  return number;
}

// The text after `opening` and before the next `closing`, or nothing.
std::string_view Between(std::string_view text, std::string_view opening, char closing) {
  const size_t start = text.find(opening);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + opening.size());
  return text.substr(0, text.find(closing));
}

// A .npy file has a magic word, a version, the header's length, and a Python dictionary as text.
absl::StatusOr<Header> TakeHeader(std::string_view& bytes) {
  if (!absl::ConsumePrefix(&bytes, "\x93NUMPY") || bytes.size() < 6) return Damaged();
  const size_t start = bytes[0] == 1 ? 4 : 6;
  const size_t length =
      bytes[0] == 1 ? At<uint16_t>(bytes.substr(2), 0) : At<uint32_t>(bytes.substr(2), 0);
  if (length > bytes.size() - start) return Damaged();
  const std::string_view text = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  Header header{Between(text, "'descr': '", '\''),
                Between(text, "'fortran_order': ", ',') == "True"};
  for (const std::string_view extent :
       absl::StrSplit(Between(text, "'shape': (", ')'), ',', absl::SkipWhitespace())) {
    size_t& size = header.shape.emplace_back();
    if (!absl::SimpleAtoi(extent, &size) || header.shape.size() > kMostAxes) return Damaged();
    header.elements *= std::min<size_t>(size, kMostElements + 1);
    if (size > kMostElements || header.elements > kMostElements)
      return absl::InvalidArgumentError(
          absl::StrCat("has more than the limit of ", WithCommas(kMostElements), " values"));
  }
  return header;
}

// The place in the file of the element that has the row-major `index`.
size_t PlaceOf(const Header& header, size_t index) {
  if (!header.is_column_major) return index;
  size_t place = 0;
  for (size_t axis = header.shape.size(); axis-- > 0; index /= header.shape[axis])
    place = place * header.shape[axis] + index % header.shape[axis];
  return place;
}

template <typename Number>
absl::StatusOr<Array> NumbersOf(const Header& header, std::string_view bytes) {
  if (bytes.size() != header.elements * sizeof(Number)) return Damaged();
  Array array{header.shape, std::vector<double>(header.elements)};
  for (size_t i = 0; i < header.elements; ++i)
    array.numbers[i] = static_cast<double>(At<Number>(bytes, PlaceOf(header, i)));
  return array;
}

// Each text is UTF-32, padded with zeros.
absl::StatusOr<Array> TextsOf(const Header& header, std::string_view bytes) {
  uint32_t letters = 0;
  if (!absl::SimpleAtoi(header.type.substr(2), &letters) || header.elements > kMostTexts ||
      bytes.size() != header.elements * letters * sizeof(char32_t))
    return Damaged();
  Array array{header.shape};
  for (size_t i = 0; i < header.elements; ++i) {
    std::u32string text(letters, 0);
    for (size_t k = 0; k < letters; ++k)
      text[k] = At<char32_t>(bytes, PlaceOf(header, i) * letters + k);
    text.resize(std::min(text.size(), text.find(U'\0')));
    if (std::ranges::any_of(text, [](char32_t c) { return c > 0x10FFFF || c >> 11 == 0x1B; }))
      return Damaged();
    array.texts.push_back(std::filesystem::path(text).string());
  }
  return array;
}

absl::StatusOr<Array> Parse(std::string_view bytes) {
  ABSL_ASSIGN_OR_RETURN(const Header header, TakeHeader(bytes));
  if (header.type == "<f4") return NumbersOf<float>(header, bytes);
  if (header.type == "<f8") return NumbersOf<double>(header, bytes);
  if (header.type == "<i4") return NumbersOf<int32_t>(header, bytes);
  if (header.type == "<i8") return NumbersOf<int64_t>(header, bytes);
  if (header.type.starts_with("<U")) return TextsOf(header, bytes);
  return absl::InvalidArgumentError(
      absl::StrCat("has the dtype ", Quoted(header.type),
                   "; save it as float32, float64, int32, int64 or str, and not as an object"));
}

}  // namespace

absl::StatusOr<Archive> Archive::Open(std::string_view bytes) {
  absl::Status damaged = absl::InvalidArgumentError("is a damaged or truncated NPZ file");
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  const std::unique_ptr<zip_t, void (*)(zip_t*)> zip(
      zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (zip == nullptr) {
    zip_source_free(source);
    return damaged;
  }
  Archive archive;
  size_t room = kMostBytes;
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip.get(), 0); ++i) {
    zip_stat_t entry;
    if (zip_stat_index(zip.get(), i, 0, &entry) != 0) return damaged;
    std::string_view name = entry.name;
    if (i == kMostArrays || entry.size > room) {
      return absl::InvalidArgumentError(absl::StrCat("is over the limit of ", kMostArrays,
                                                     " arrays and ", kMostBytes >> 20,
                                                     " MiB when it is unpacked"));
    }
    if (!absl::ConsumeSuffix(&name, ".npy")) continue;
    room -= entry.size;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip.get(), i, 0),
                                                                 zip_fclose);
    std::string& contents = archive.files_[std::string(name)] = std::string(entry.size, 0);
    // The second read reaches the end, where libzip compares the checksum.
    char further = 0;
    if (file == nullptr ||
        std::cmp_not_equal(zip_fread(file.get(), contents.data(), entry.size), entry.size) ||
        zip_fread(file.get(), &further, 1) != 0)
      return damaged;
  }
  if (archive.files_.empty())
    return absl::InvalidArgumentError("is a zip file without NumPy arrays; save it as CSV or NPZ");
  return archive;
}

std::vector<std::string> Archive::Names() const {
  std::vector<std::string> names;
  names.reserve(files_.size());
  for (const auto& [name, contents] : files_) names.push_back(name);
  return names;
}

absl::StatusOr<Array> Archive::Read(const std::string& name) const {
  if (!Has(name)) {
    return absl::InvalidArgumentError(
        absl::StrCat("has no array ", Quoted(name), "; ", Suggest(name, Names())));
  }
  absl::StatusOr<Array> array = Parse(files_.at(name));
  if (array.ok()) return array;
  return absl::InvalidArgumentError(
      absl::StrCat("has the array ", Quoted(name), ", which ", array.status().message()));
}

}  // namespace landfall::npz
