#include "parcella/core/random.hpp"

#include <cmath>
#include <numbers>

namespace parcella {

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<Index> Random::sample(std::size_t population, std::size_t count) {
  if (count >= population) return first_indices(population);
  std::vector<Index> chosen;
  chosen.reserve(count);
  for (std::size_t i = 0; chosen.size() < count; ++i) {
    if (below(population - i) < count - chosen.size()) chosen.push_back(static_cast<Index>(i));
  }
  return chosen;
}

}  // namespace parcella
