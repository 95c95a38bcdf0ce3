// A second process on the same GPU, for calls that need one.
#pragma once

#include "harness/runner/child_process.hpp"

namespace hipgauge {

/// A part that such a process can play. Define one at namespace scope.
struct HelperRole {
  /// Sends the helper's one answer, and returns once the helper is no longer needed.
  using Answer = std::function<void(std::span<const unsigned char>)>;

  HelperRole(std::string_view role_name, void (*play)(const Answer&)) noexcept;
  std::string_view name;
};

class Helper {
 public:
  /// Waits for the answer. If the helper threw Skip or Failure, so does this.
  Helper(const HelperRole& role, int device);
  [[nodiscard]] const std::vector<unsigned char>& answer() const { return answer_; }

 private:
  ChildProcess process_;
  std::vector<unsigned char> answer_;
};

/// For `main`: if these are a helper's arguments, plays its part and returns true.
bool served_as_helper(std::span<char* const> arguments);

}  // namespace hipgauge
