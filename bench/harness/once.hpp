#pragma once

#include <exception>
#include <optional>

namespace hipgauge {

/// A value made on first use. If making it throws, every later use throws the same.
template <class T>
class Once {
 public:
  template <class Make>
  T& get(Make make) {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    try {
      return value_ ? *value_ : value_.emplace(make());
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  std::optional<T> value_;
  std::exception_ptr failure_;
};

}  // namespace hipgauge
