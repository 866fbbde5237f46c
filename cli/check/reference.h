#pragma once

#include <string>

namespace landfall::task {

// Every key and term of an experiment file as Markdown, from the same definitions that check them.
std::string ReferenceMarkdown();

}  // namespace landfall::task
