#include "harness/runner/helper.hpp"

#include <fmt/ranges.h>

#include <filesystem>
#include <map>
#include <sstream>

namespace hipgauge {
namespace {

constexpr std::string_view flag = "--as-helper";
constexpr std::chrono::seconds patience{30};

// A helper sends one line, which starts with one of these.
constexpr char answered = 'A';
constexpr char skipped = 'S';
constexpr char failed = 'F';

auto& roles() {
  static std::map<std::string_view, void (*)(const HelperRole::Answer&)> known;
  return known;
}

}  // namespace

HelperRole::HelperRole(std::string_view role_name, void (*play)(const Answer&)) noexcept : name(role_name) {
  roles()[name] = play;
}

Helper::Helper(const HelperRole& role, int device)
    : process_({std::filesystem::read_symlink("/proc/self/exe"), std::string(flag), std::string(role.name),
                std::to_string(device)},
               patience) {
  const std::string line = process_.receive();
  if (line.starts_with(skipped)) {
    throw Skip(line.substr(1));
  }
  if (!line.starts_with(answered)) {
    throw Failure("in its helper process, " + line.substr(1));
  }
  std::istringstream numbers(line.substr(1));
  for (unsigned byte = 0; numbers >> byte;) {
    answer_.push_back(static_cast<unsigned char>(byte));
  }
}

bool served_as_helper(std::span<char* const> arguments) {
  if (arguments.size() != 4 || arguments[1] != flag || !roles().contains(arguments[2])) {
    return false;
  }
  Channel parent(parent_descriptor);
  try {
    start_runtime(std::stoi(arguments[3]));
    roles().at(arguments[2])([&](std::span<const unsigned char> answer) {
      parent.send(fmt::format("{}{}", answered, fmt::join(answer, " ")));
      static_cast<void>(parent.receive());  // until the benchmark's process ends, however that comes about
    });
  } catch (const Skip& reason) {
    parent.send(fmt::format("{}{}", skipped, reason.what()));
  } catch (const Failure& failure) {
    parent.send(fmt::format("{}{}", failed, failure.what()));
  }
  return true;
}

}  // namespace hipgauge
