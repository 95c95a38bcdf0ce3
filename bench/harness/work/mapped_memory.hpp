// What malloc executes depends on the state of the heap, so counting keeps its bulk out of there.
#pragma once

#include <sys/mman.h>

#include <memory_resource>

namespace hipgauge {

/// Each block is a mapping of its own, whose pages cost nothing until they are used.
inline std::pmr::memory_resource* mapped_memory() {
  static class : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
      void* block =
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (block == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
        throw std::bad_alloc();
      }
      return block;
    }
    void do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) override {
      munmap(block, bytes);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
      return this == &other;
    }
  } resource;
  return &resource;
}

}  // namespace hipgauge
