// The parameter `mirror`, with which a signal of the user's can feed a symmetric network.
#pragma once

#include "task/term.h"

namespace landfall::task {

Parameter MirrorParameter();

// The mirror image that the term declares for its `size` values. It is empty if it declares none.
Mirror DeclaredMirror(TermContext& context, int size);

}  // namespace landfall::task
