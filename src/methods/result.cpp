#include "parcella/methods/result.hpp"

#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/methods/tissue.hpp"

namespace parcella {

Categorical numbered_domains(const Tissue& tissue, std::vector<Index> labels) {
  const std::size_t count = number_by_size(labels);
  Categorical domains{to_input_order(tissue, labels, kUnassigned), {}};
  for (std::size_t number = 1; number <= count; ++number) {
    domains.levels.push_back(std::to_string(number));
  }
  return domains;
}

void check_domain_counts(const std::vector<int>& counts, const Tissue& tissue) {
  constexpr int kMostDomains = 1000;
  for (const int count : counts) {
    if (count < 1) fail("-k (n_domains) is {}; ask for 1 domain or more", count);
    if (static_cast<std::size_t>(count) > tissue.size()) {
      fail("-k (n_domains) is {}, but there are only {} usable cells; ask for fewer domains", count,
           tissue.size());
    }
    if (count > kMostDomains) fail("-k (n_domains) is {}; the limit is {}", count, kMostDomains);
  }
}

void set_domains(DomainResult& result, const Tissue& tissue,
                 const std::vector<std::vector<Index>>& labellings) {
  result.domains = numbered_domains(tissue, labellings.front());
  result.layout = std::make_shared<const Tissue>(Tissue{.input_size = tissue.input_size,
                                                        .cells = tissue.cells,
                                                        .samples = tissue.samples,
                                                        .spatial = tissue.spatial,
                                                        .kind = tissue.kind});
  if (labellings.size() == 1) return;
  for (const auto& labels : labellings) {
    Categorical domains = numbered_domains(tissue, labels);
    std::string name = fmt::format("domain_k{}", domains.levels.size());
    result.columns.set(std::move(name), std::move(domains));
  }
}

}  // namespace parcella
