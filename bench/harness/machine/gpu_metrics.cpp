#include "harness/machine/gpu_metrics.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <thread>

namespace hipgauge {
namespace {

using Number = std::optional<std::uint64_t>;

/// From revision 1.6 (MI300), the time spent throttled is counted for each of these, in this order.
constexpr std::array reasons{"processor_hot", "power_cap", "socket_thermal", "regulator_thermal",
                             "memory_thermal"};
using Residencies = std::array<Number, reasons.size()>;

/// None past the table's end, and where all bits are set, which marks a field that the chip lacks.
Number field(std::string_view table, std::size_t offset, std::size_t bytes) {
  if (offset + bytes > table.size() || table.find_first_not_of('\xff', offset) >= offset + bytes) {
    return std::nullopt;
  }
  std::uint64_t value = 0;
  std::memcpy(&value, &table[offset], bytes);
  return value;
}

/// The minor revision, or 0 for a missing table and for the formats of integrated GPUs.
std::uint64_t revision(std::string_view table) {
  return field(table, 2, 1) == 1U ? field(table, 3, 1).value_or(0) : 0;
}

/// Revision 1.9 is a list of attributes. Each is a word that gives its id, type and length, then its values.
Residencies listed_residencies(std::string_view table) {
  constexpr std::uint64_t first_id = 10;
  constexpr std::uint64_t ten_bits = 0x3ff;
  constexpr std::uint64_t types = 8;  // unsigned and signed, of 1, 2, 4 and 8 bytes
  Residencies found{};
  std::size_t offset = 8;
  for (std::uint64_t left = field(table, 4, 4).value_or(0); left != 0; --left) {
    const Number word = field(table, offset, sizeof(std::uint64_t));
    const std::uint64_t type = word ? *word >> 20U & 0xfU : types;
    if (type >= types) {
      break;
    }
    const std::size_t bytes = std::size_t{1} << type / 2;
    offset += sizeof(std::uint64_t);
    if (const std::uint64_t index = (*word >> 10U & ten_bits) - first_id; index < found.size()) {
      found.at(index) = field(table, offset, bytes);
    }
    offset += bytes * (*word & ten_bits);
  }
  return found;
}

Residencies residencies(std::string_view table) {
  if (revision(table) == 9) {
    return listed_residencies(table);
  }
  Residencies found{};
  for (std::size_t i = 0; i < found.size(); ++i) {
    found.at(i) = field(table, (revision(table) == 6 ? 36 : 44) + 4 * i, 4);
  }
  return found;
}

/// A count that grows between two readings is throttling now.
std::optional<std::string> describe_growth(const Residencies& before, const Residencies& after) {
  std::string list;
  bool known = false;
  for (std::size_t i = 0; i < reasons.size(); ++i) {
    if (before.at(i) && after.at(i)) {
      known = true;
      list += after.at(i) > before.at(i) ? fmt::format(",{}", reasons.at(i)) : "";
    }
  }
  return known ? std::optional(list.empty() ? "none" : list.substr(1)) : std::nullopt;
}

std::optional<std::string> describe_status(Number bits) {
  if (!bits) {
    return std::nullopt;
  }
  return *bits == 0 ? "none" : fmt::format("throttle_status={:#x}", *bits);
}

}  // namespace

std::optional<std::string> amd_throttling(const std::function<std::string()>& read_table) {
  const std::string table = read_table();
  switch (revision(table)) {
    case 1:
    case 2:
      return describe_status(field(table, 68, 4));
    case 3: {
      // The word that means the same on every chip. RDNA 3 and 4 set its hot-spot bit even when idle.
      constexpr std::uint64_t hot_spot = std::uint64_t{1} << 36U;
      const Number bits = field(table, 112, 8);
      return describe_status(bits ? Number(*bits & ~hot_spot) : std::nullopt);
    }
    case 6:
    case 7:
    case 8:
    case 9:
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      return describe_growth(residencies(table), residencies(read_table()));
    default:  // 1.4 and 1.5 have the word, but their driver always writes 0
      return std::nullopt;
  }
}

}  // namespace hipgauge
