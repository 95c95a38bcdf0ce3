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
                         const std::function<void(Timer&, int)>& measure) {
  traits.child = cold_children_.emplace_back(names.front());
  const auto figures = std::make_shared<Once<std::vector<Summary>>>();
  for (std::size_t i = 0; i < names.size(); ++i) {
    add(names[i], traits, [=](Bench& bench) {
      const auto regions = [&](Timer& timer) { measure(timer, bench.device_index()); };
      bench.report(figures->get([&] { return sample_once(bench.budget(), regions); }).at(i));
    });
    entries_.back().cold = true;
  }
}

Catalogue& Catalogue::global() {
  static Catalogue catalogue;
  return catalogue;
}

}  // namespace hipgauge
