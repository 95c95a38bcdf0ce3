// Uploading straight from a mapped file, as programs load a model's weights.
#include <sys/mman.h>

#include <cstdio>
#include <cstring>

#include "harness/hip/emulator_gaps.hpp"
#include "memcpy/copy.hpp"

namespace hipgauge::copies {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

/// It has no name, so nothing is left of it however the process ends.
File file_of_pattern(std::size_t bytes) {
  File file(std::tmpfile());
  bool written = file != nullptr;
  for (std::size_t position = 0; written && position < bytes; position += Pattern::max_piece) {
    const auto piece = Pattern::varied().piece(position, std::min(Pattern::max_piece, bytes - position));
    written = std::fwrite(piece.data(), piece.size(), 1, file.get()) == 1;
  }
  if (!written || std::fflush(file.get()) != 0) {
    throw Skip(fmt::format("cannot write a temporary file: {}", std::strerror(errno)));
  }
  return file;
}

/// A runtime that pins a writable private mapping makes the kernel copy every page of it.
void upload_mapped(Bench& bench, std::size_t bytes, bool writable) {
  const File file = file_of_pattern(bytes);
  const DeviceBuffer destination(bytes + Scratch::slack);
  const auto unmap = [bytes](void* pages) { munmap(pages, bytes); };
  bench.verify_writes(destination.view(), Shape::linear(bytes), Pattern::varied(), [&] {
    bench.sample([&](Timer& timer) {
      // Afresh each time: a loader reads each page once, so neither page tables nor pinning are warm.
      void* pages = mmap(nullptr, bytes, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                         writable ? MAP_PRIVATE : MAP_SHARED, fileno(file.get()), 0);
      if (pages == MAP_FAILED) {
        throw Skip(fmt::format("cannot map a temporary file: {}", std::strerror(errno)));
      }
      const std::unique_ptr<void, decltype(unmap)> mapping(pages, unmap);
      timer.time([&] {
        HIP_CHECK(hipMemcpy(destination.view().data, pages, bytes, hipMemcpyHostToDevice));
        synchronise(nullptr);
      });
    });
  });
}

const Registrar registrar([](Catalogue& catalogue) {
  for (const std::size_t bytes : {64 * KiB, 2 * MiB}) {
    for (const bool writable : {false, true}) {
      catalogue.add(fmt::format("memcpy/h2d/{}/sync/complete/{}", writable ? "file_private" : "file_mapped",
                                bytes_axis(bytes)),
                    {.about = "hipMemcpy from a fresh mapping of a file in the page cache, read-only or "
                              "writable and private, until the copy has "
                              "ended.",
                     .suite = standard_if(bytes > MiB),
                     .child = child::mappings,
                     .slow_to_count = true,
                     .why_not_emulable = emulator_gap::moving(bytes)},
                    [=](Bench& bench) { upload_mapped(bench, bytes, writable); });
    }
  }
});

}  // namespace
}  // namespace hipgauge::copies
