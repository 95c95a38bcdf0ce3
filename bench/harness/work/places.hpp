// What a call tree needs to know of each address.
#pragma once

#include <compare>
#include <set>
#include <unordered_map>

#include "harness/machine/loaded.hpp"
#include "harness/work/mapped_memory.hpp"

namespace hipgauge {

/// A function at a line.
struct Frame {
  std::string_view function{};
  std::string_view library{};
  std::string_view file{};
  int line = 0;

  auto operator<=>(const Frame&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Place {
  enum class Kind : std::uint8_t { code, stub, system_library, dynamic_loader };

  Kind kind = Kind::code;
  /// The function and each one that is inlined here, outermost first. At least one.
  std::pmr::vector<const Frame*> frames;

  [[nodiscard]] bool is_system() const {
    return kind == Kind::system_library || kind == Kind::dynamic_loader;
  }
  [[nodiscard]] std::string_view function() const { return frames.front()->function; }
  [[nodiscard]] std::string_view library() const { return frames.front()->library; }
};

/// Among the libraries that are loaded when it is made. Equal frames from it have the same address.
class Places {
 public:
  const Place& at(std::uintptr_t address);
  const Frame* system_call(std::uint16_t number);

 private:
  using Texts = std::pmr::unordered_map<std::string_view, std::pmr::string>;

  Place locate(std::uintptr_t address);
  std::string_view keep(const std::string& text);

  std::vector<LoadedObject> objects_ = loaded_objects();
  std::pmr::monotonic_buffer_resource memory_{mapped_memory()};
  std::pmr::unordered_map<std::uintptr_t, Place> places_{&memory_};
  std::pmr::set<Frame> frames_{&memory_};
  std::pmr::set<std::pmr::string> texts_{&memory_};
  /// By symbol, and by the path that the debug information has.
  Texts functions_{&memory_};
  Texts files_{&memory_};
};

}  // namespace hipgauge
