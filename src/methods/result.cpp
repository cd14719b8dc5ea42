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

Option domain_counts_option(std::vector<int>& counts) {
  return {"n_domains",
          &counts,
          "Exactly this many domains; several numbers give a column each, such as domain_k5. By "
          "default chosen from the data",
          {.range = {1, 1000}, .letter = 'k'}};
}

void check_domain_counts(const std::vector<int>& counts, const Tissue& tissue) {
  for (const int count : counts) {
    if (static_cast<std::size_t>(count) <= tissue.size()) continue;
    fail("`n_domains` is {}, but there are only {} usable cells; ask for fewer domains", count,
         tissue.size());
  }
}

std::shared_ptr<const Tissue> layout_of(const Tissue& tissue) {
  return std::make_shared<const Tissue>(Tissue{.input_size = tissue.input_size,
                                               .cells = tissue.cells,
                                               .samples = tissue.samples,
                                               .batches = tissue.batches,
                                               .tiles = tissue.tiles,
                                               .spatial = tissue.spatial,
                                               .kind = tissue.kind,
                                               .measured = tissue.measured});
}

void set_domains(DomainResult& result, const Tissue& tissue,
                 const std::vector<std::vector<Index>>& labellings) {
  result.domains = numbered_domains(tissue, labellings.front());
  result.layout = layout_of(tissue);
  if (labellings.size() == 1) return;
  for (const auto& labels : labellings) {
    Categorical domains = numbered_domains(tissue, labels);
    std::string name = fmt::format("domain_k{}", domains.levels.size());
    result.columns.set(std::move(name), std::move(domains));
  }
}

}  // namespace parcella
