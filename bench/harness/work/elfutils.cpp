#include "harness/work/elfutils.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <optional>

namespace hipgauge::elfutils {
namespace {

std::nullopt_t complain() {
  std::fprintf(stderr, "hipgauge-bench: call trees will name no functions without libdw (%s)\n",
               dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  return std::nullopt;
}

std::optional<Functions> open_library() {
  // In a namespace of its own it leaves the measured heap alone, and never meets the libelf that ROCm loads.
  void* library = dlmopen(LM_ID_NEWLM, "libdw.so.1", RTLD_NOW);
  if (library == nullptr) {
    return complain();
  }
  Functions functions;
#define FIND(name, signature)                                                         \
  functions.name = reinterpret_cast<decltype(functions.name)>(dlsym(library, #name)); \
  if (functions.name == nullptr) {                                                    \
    return complain();                                                                \
  }
  HIPGAUGE_ELFUTILS(FIND)
#undef FIND
  functions.elf_version(EV_CURRENT);
  return functions;
}

}  // namespace

const Functions* load() {
  static const std::optional<Functions> functions = open_library();
  return functions ? &*functions : nullptr;
}

}  // namespace hipgauge::elfutils
