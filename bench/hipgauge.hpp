// All that a benchmark outside this project needs. docs/own-benchmarks.md describes it.
#pragma once

#include "harness/hip/counted_kernel.hpp"
#include "harness/runner/catalogue.hpp"
