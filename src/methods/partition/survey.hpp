#pragma once

#include <optional>

#include "methods/partition/choice.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

struct SurveyOptions {
  std::size_t most_asked = 0;  ///< The largest number of domains that was given; 0 if none was.
  std::size_t sketch_size = 30'000;
  bool must_be_clear = false;  ///< As in choose_domains.
  Seed seed = kDefaultSeed;
};

/// All that is learnt from a sketch of the field: the ensemble, its tree, and the domains in it.
class Survey {
 public:
  /// The field must outlive the survey.
  Survey(const FactorField& field, const SurveyOptions& options, Journal& journal);

  const SurveyOptions& options() const { return options_; }
  const Ensemble& ensemble() const { return ensemble_; }
  const Atoms& atoms() const { return *atoms_; }
  /// The tree of the atoms.
  std::span<const Join> joins() const { return choice_.joins; }
  /// The number of domains that the data gives.
  std::size_t count() const { return choice_.count; }
  /// For each level of the tree up to some past `count()`: k, score, gain, gain_needed and chosen.
  Table k_evidence() const;

 private:
  const FactorField& field_;
  SurveyOptions options_;
  Matrix<float> embedding_;  ///< Of the sketch's rows.
  Ensemble ensemble_;
  std::optional<Atoms> atoms_;
  ChosenDomains choice_;
};

/// Nodes × factors: those of unit length, smoothed at the scale and weighted by their signal.
Matrix<float> embed(const FactorField& field);

/// The number of leaves of a tree whose default level has `count` domains.
std::size_t fine_count(std::size_t count);

}  // namespace parcella
