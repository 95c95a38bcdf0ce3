#include "harness/work/function_name.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <regex>

namespace hipgauge {
namespace {

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return text ? text.get() : symbol;
}

}  // namespace

std::string function_name(std::string_view symbol) {
  static const std::regex an_operator(R"(operator(\(\)|\[\]|[-+*/%^&|~!=<>,]+| \w+(\[\])?))");
  const std::string full = demangled(std::string(symbol.substr(0, symbol.find('.'))));
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < full.size(); ++i) {
    const std::string_view rest = std::string_view(full).substr(i);
    const char c = rest.front();
    if (std::cmatch found;
        rest.starts_with("operator") &&
        std::regex_search(&full[i], found, an_operator, std::regex_constants::match_continuous)) {
      name += depth == 0 ? found.str() : "";
      i += static_cast<std::size_t>(found.length()) - 1;
    } else if (constexpr std::string_view unnamed = "(anonymous namespace)::"; rest.starts_with(unnamed)) {
      i += unnamed.size() - 1;
    } else if (c == '(' || c == '<' || c == '[') {
      ++depth;
    } else if (c == ')' || c == '>' || c == ']') {
      --depth;
    } else if (depth == 0 && c == ' ' && full[i - 1] == ')' && !name.empty()) {  // such as const
      i = std::min(full.find(':', i), full.size()) - 1;
    } else if (depth == 0 && c == ' ' && !rest.starts_with(" <")) {  // so far, it was the return type
      name.clear();
    } else if (depth == 0 && c != ' ') {
      name += c;
    }
  }
  return name.empty() ? full : name;
}

}  // namespace hipgauge
