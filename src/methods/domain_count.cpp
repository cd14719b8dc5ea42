#include "methods/domain_count.hpp"

#include <fmt/format.h>

#include "methods/partition/tuning.hpp"

namespace parcella {

std::size_t choose_domain_count(const FactorField& field, Seed seed, DomainResult& result,
                                Journal& journal) {
  const auto stage = journal.stage("number of domains");
  Journal unheard;
  return adopt_domain_count(Survey(field, {.seed = seed}, unheard), result, journal);
}

std::size_t adopt_domain_count(const Survey& survey, DomainResult& result, Journal& journal) {
  const std::size_t count = survey.count();
  result.tables["k_evidence"] = survey.k_evidence();
  record_chosen_count(count, journal);
  if (count == 1 && !survey.options().must_be_clear) {
    journal.warn(
        "a cell's surroundings say too little about it to tell domains apart; check the "
        "coordinates and the features, or give `n_domains`");
  }
  // The best score is not exact, so a tissue with more domains can peak a little below the limit.
  if (10 * count >= 9 * kTuning.most_domains) {
    journal.warn(fmt::format(
        "{} domains were found and at most {} are chosen, so there may be more; divide them "
        "further with `within`, or give scgp a larger `n_domains`",
        count, kTuning.most_domains));
  }
  return count;
}

void record_chosen_count(std::size_t count, Journal& journal) {
  journal.record(
      "n_domains", count,
      fmt::format("Domains: {}, chosen from the data (`n_domains` overrides this)", count));
}

}  // namespace parcella
