#include "kernels/kernels.hpp"

// AMD's loader wants a code object to start on a page.
asm(".pushsection .rodata\n"
    ".balign 4096\n"
    "hipgauge_module_image:\n"
    ".incbin \"" HIPGAUGE_MODULE_IMAGE
    "\"\n"
    ".popsection");

extern "C" [[gnu::visibility("hidden")]] const unsigned char hipgauge_module_image[];

const void* hipgauge::kernels::module_image() { return hipgauge_module_image; }
