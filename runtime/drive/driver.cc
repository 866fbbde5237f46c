#include "runtime/drive/driver.h"

#include <dlfcn.h>
#include <algorithm>
#include <array>
#include <filesystem>

#include "runtime/drive/error.h"

namespace landfall::drive {
namespace {

namespace fs = std::filesystem;

fs::path Find(const std::string& name) {
  std::error_code unknown;
  if (fs::is_regular_file(name, unknown)) return fs::absolute(name);
  const fs::path folder = fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() /
                          "lib/landfall/drivers";
  std::string names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unknown)) {
    if (entry.path().filename() == name + ".so") return entry.path();
    names += (names.empty() ? ": " : ", ") + entry.path().stem().string();
  }
  throw BadInput("--robot: '" + name + "' is neither a file nor an installed driver" + names);
}

}  // namespace

Driver::Driver(const std::string& name, const std::vector<std::string>& options) {
  // It is never unloaded, as an SDK may have threads of its own.
  void* library = dlopen(Find(name).c_str(), RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, "landfall_driver") : nullptr;
  if (entry == nullptr) throw BadInput(std::string("--robot: ") + dlerror());
  calls_ = reinterpret_cast<decltype(&landfall_driver)>(entry)();
  if (calls_ == nullptr || calls_->version != LANDFALL_DRIVER_VERSION || calls_->open == nullptr ||
      calls_->receive == nullptr || calls_->read == nullptr || calls_->write == nullptr ||
      calls_->close == nullptr)
    throw BadInput(name + " is not a whole driver of version " +
                   std::to_string(LANDFALL_DRIVER_VERSION));

  std::vector<const char*> texts(options.size());
  std::ranges::transform(options, texts.begin(), &std::string::c_str);
  std::array<char, 2048> error{};
  self_ = {calls_->open(texts.data(), static_cast<int>(texts.size()), &robot_, error.data(),
                        error.size() - 1),
           calls_->close};
  if (self_ == nullptr) throw BadInput(name + ": " + error.data());
  if (robot_.joints == nullptr || robot_.joint_count < 1 ||
      std::ranges::count(joints(), nullptr, &LandfallJoint::name) > 0)
    throw BadInput(name + " does not name its joints");
}

}  // namespace landfall::drive
