#include "report/edits_text.hpp"

#include <fmt/ranges.h>

#include "analysis/tidy.hpp"
#include "parcella/core/error.hpp"
#include "parcella/methods/edit.hpp"

namespace parcella {
namespace {

/// Consecutive rows of the table "edits" with one action.
struct Step {
  std::string action;
  Names domains;
  Names values;
  std::size_t cells = 0;
};

std::vector<Step> steps_of(const Table& edits) {
  const Categorical actions = to_categorical(edits.at("action"));
  const Categorical domains = to_categorical(edits.at("domain"));
  const Categorical values = to_categorical(edits.at("value"));
  const auto cells = numbers_of(edits, "n_cells");
  std::vector<Step> steps;
  for (std::size_t row = 0; row < edits.rows(); ++row) {
    if (steps.empty() || steps.back().action != actions.text(row)) {
      steps.push_back({std::string(actions.text(row))});
    }
    steps.back().domains.emplace_back(domains.text(row));
    steps.back().values.emplace_back(values.text(row));
    steps.back().cells += static_cast<std::size_t>(cells[row]);
  }
  return steps;
}

std::string renamings(const Step& step) {
  Names pairs;
  for (std::size_t i = 0; i < step.domains.size(); ++i) {
    pairs.push_back(fmt::format("{} to {}", step.domains[i], step.values[i]));
  }
  return fmt::format("Domains were renamed, and merged where they share a name: {}.",
                     list_names(pairs, 30));
}

}  // namespace

Names describe_edits(const DomainResult& result, const std::string& unit) {
  const auto edits = result.tables.find(kEditsTable);
  if (edits == result.tables.end()) return {};
  Names sentences;
  for (const Step& step : steps_of(edits->second)) {
    const std::string cells = counted(step.cells, unit);
    if (step.action == "level") {
      sentences.push_back(
          fmt::format("The level '{}' was taken as the domains.", step.values.back()));
    } else if (step.action == "rename") {
      sentences.push_back(renamings(step));
    } else if (step.action == "mark") {
      sentences.push_back(
          fmt::format("Marks set the domain of {} ({}).", cells, list_names(step.domains, 30)));
    } else if (step.action == "classify") {
      sentences.push_back(
          fmt::format("The other {} took their domain from the marks, by kernel ridge regression "
                      "and a Gaussian "
                      "mixture on smoothed spatial factors.",
                      cells));
    } else if (step.action == "carry") {
      sentences.push_back(fmt::format(
          "The marks were carried to {} like them, within the domains that they lay in.", cells));
    } else if (step.action == "outside") {
      sentences.emplace_back("The labels were changed outside Parcella.");
    }
  }
  return sentences;
}

}  // namespace parcella
