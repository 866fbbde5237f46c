#pragma once

// Compiles a function's plain loops for each width of vector, and picks one when the program
// starts. This folder is built without fused multiply-adds, so all of them give the same bits.
#define LANDFALL_WIDE [[gnu::target_clones("avx512f", "avx2", "default")]]
