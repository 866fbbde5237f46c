// landfall-guard DRIVER OPTION...: the process that guard.h describes. Only a driver starts it.
#include <dlfcn.h>

#include <iostream>

int main(int argc, char** argv) {
  void* const library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  void* const entry = library != nullptr ? dlsym(library, "landfall_guard") : nullptr;
  if (entry == nullptr) {
    // Using the C++ library here loads the compiler's own, before a driver can find an older one.
    std::cerr << "error: " << (argc > 1 ? dlerror() : "only a driver can start this") << "\n";
    return 2;
  }
  return reinterpret_cast<int (*)(const char* const*, int)>(entry)(argv + 2, argc - 2);
}
