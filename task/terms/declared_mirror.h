// The parameter `mirror`, which lets a user-defined signal feed a symmetric network.
#pragma once

#include "task/term.h"

namespace landfall::task {

Parameter MirrorParameter();

// The mirror image that the term declares for its `size` values, or an empty one if it declares
// none.
Mirror DeclaredMirror(TermContext& context, int size);

}  // namespace landfall::task
