#include "harness/runner/catalogue.hpp"

#include <memory>

namespace hipgauge {

std::string_view name(Suite suite) {
  constexpr std::array<std::string_view, suites.size()> names{"quick", "default", "full"};
  return names.at(static_cast<std::size_t>(suite));
}

void Catalogue::add(std::string name, const Traits& traits, std::function<void(Bench&)> body) {
  entries_.push_back({std::move(name), traits, std::move(body)});
}

void Catalogue::add_cold(const std::vector<std::string>& names, Traits traits,
                         const std::function<std::vector<Nanoseconds>(int)>& measure) {
  traits.child = cold_children_.emplace_back(names.front());
  const auto figures = std::make_shared<Once<std::vector<Nanoseconds>>>();
  for (std::size_t i = 0; i < names.size(); ++i) {
    add(names[i], traits, [=](Bench& bench) {
      const double time = figures->get([&] { return measure(bench.device_index()); }).at(i).count();
      bench.report({.mean = time, .p50 = time, .p99 = std::nullopt, .cpu = time, .samples = 1});
    });
    entries_.back().cold = true;
  }
}

Catalogue& Catalogue::global() {
  static Catalogue catalogue;
  return catalogue;
}

}  // namespace hipgauge
