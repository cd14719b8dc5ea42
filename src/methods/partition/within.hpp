#pragma once

#include "parcella/core/dataset.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

inline constexpr const char* kProbabilitiesKey = "partition_probabilities";

/// The annotation that holds the confidence of the domains in the annotation `key`.
std::string confidence_column(const std::string& key);

/// One label of an annotation, whose cells are to be divided further.
class ParentDomain {
 public:
  /// Throws InputError if the annotation `key` has no such label.
  ParentDomain(const Dataset& dataset, const std::string& key, const std::string& label);

  const std::vector<Index>& cells() const { return cells_; }
  /// A result for `cells()` as one for the whole dataset. The other cells keep their label, and
  /// their confidence where the dataset has it, else 1. The probability of that label is 1.
  DomainResult embed(DomainResult parts) const;

 private:
  Categorical embed(const Categorical& parts) const;

  Categorical labels_;
  Index code_;
  std::vector<Index> cells_;
  std::vector<float> confidence_;
};

}  // namespace parcella
