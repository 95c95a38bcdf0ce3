// AMD's runtime declares some extensions here. The simulated one has all its calls in one header.
#pragma once

#include <hip/hip_runtime_api.h>
