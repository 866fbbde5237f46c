// libFuzzer's entry to the target that LANDFALL_FUZZ_TARGET names. Without that, it lists them.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/fuzz/targets.h"

namespace {

landfall::fuzz::Target chosen;

void WriteSeeds(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  int number = 0;
  for (const std::string& seed : chosen.seeds())
    std::ofstream(folder / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int LLVMFuzzerInitialize(int* /*argc*/,
                                                                   char*** /*argv*/) {
  const char* name = std::getenv("LANDFALL_FUZZ_TARGET");
  for (const landfall::fuzz::Target& target : landfall::fuzz::Targets()) {
    if (name == nullptr) std::cout << target.name << "\n";
    if (name != nullptr && target.name == name) chosen = target;
  }
  if (chosen.accepts == nullptr) std::exit(name == nullptr ? 0 : 2);
  if (const char* folder = std::getenv("LANDFALL_FUZZ_SEEDS")) WriteSeeds(folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
