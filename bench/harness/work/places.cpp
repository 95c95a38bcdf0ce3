#include "harness/work/places.hpp"

#include <algorithm>

#include "harness/work/function_name.hpp"
#include "harness/work/libraries.hpp"
#include "harness/work/symbols.hpp"
#include "harness/work/system_calls.hpp"

namespace hipgauge {

const Place& Places::at(std::uintptr_t address) {
  const auto found = places_.find(address);
  return (found != places_.end() ? found : places_.emplace(address, locate(address)).first)->second;
}

const Frame* Places::system_call(std::uint16_t number) {
  return &*frames_.insert({.function = keep(syscall_name(number)), .library = "kernel"}).first;
}

std::string_view Places::keep(const std::string& text) { return *texts_.emplace(text).first; }

Place Places::locate(std::uintptr_t address) {
  Place place{.frames = std::pmr::vector<const Frame*>(&memory_)};
  const auto object =
      std::ranges::find_if(objects_, [&](const LoadedObject& one) { return one.holds(address); });
  if (object == objects_.end()) {
    place.frames.push_back(&*frames_.insert({.library = unknown}).first);
    return place;
  }
  const std::string_view library = keep(library_name(*object));
  const Symbols& symbols = symbols_of(*object);
  if (symbols.in_stub(address - object->base)) {
    place.kind = Place::Kind::stub;
  } else if (is_system_library(library)) {
    place.kind = is_dynamic_loader(library) ? Place::Kind::dynamic_loader : Place::Kind::system_library;
  }
  for (const SourceLine& source : symbols.lines_at(address - object->base)) {
    const auto [function, new_function] = functions_.try_emplace(source.symbol);
    if (new_function) {
      function->second = function_name(source.symbol);
    }
    const auto [file, new_file] = files_.try_emplace(source.file);
    if (new_file) {
      file->second = Path(source.file).lexically_normal().string();
    }
    place.frames.push_back(&*frames_.insert({function->second, library, file->second, source.line}).first);
  }
  return place;
}

}  // namespace hipgauge
