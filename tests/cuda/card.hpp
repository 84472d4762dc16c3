// The card that a test runs on: a real one, or the emulated one, by the module in BONEWRIGHT_TEST_MODULE.
#pragma once

#include "backend/accelerator.hpp"

/// Null if none is named.
const char* test_module();

/// Without a card that ends the program, with the status that CTest reports as skipped.
std::unique_ptr<bw::Accelerator> open_card();
