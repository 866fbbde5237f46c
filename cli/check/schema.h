#pragma once

#include <string>

namespace landfall::task {

// A JSON Schema (draft 7) of experiment files, for editors, from the definitions that check them.
// It requires nothing and allows null everywhere, since a file may build on another.
std::string JsonSchema();

}  // namespace landfall::task
