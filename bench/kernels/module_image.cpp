#include "kernels/kernels.hpp"
#include "kernels/modules.hpp"

// Defines NAME_image(), for what was compiled from NAME.hip. AMD's loader wants a code object to start on a
// page.
#define EMBED(name)                                                                       \
  asm(".pushsection .rodata\n"                                                            \
      ".balign 4096\n"                                                                    \
      "hipgauge_" #name                                                                   \
      "_image:\n"                                                                         \
      ".incbin \"" HIPGAUGE_IMAGE_FOLDER "/" #name                                        \
      ".bin\"\n"                                                                          \
      ".popsection");                                                                     \
  extern "C" [[gnu::visibility("hidden")]] const unsigned char hipgauge_##name##_image[]; \
  const void* hipgauge::kernels::name##_image() { return hipgauge_##name##_image; }

EMBED(module)
EMBED(many_kernels)
EMBED(scratch)
EMBED(heap)
