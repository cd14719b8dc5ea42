#pragma once

#include "parcella/core/matrix.hpp"
#include "parcella/core/names.hpp"

namespace parcella {

/// Features under both their names: a gene has an id and a symbol. It does not own them.
struct FeatureNames {
  const Names& names;
  const Names& aliases;  ///< Empty, or one for each feature; an empty text where it has none.

  std::string_view alias(std::size_t feature) const {
    return aliases.empty() ? std::string_view() : aliases[feature];
  }

  /// For people: the symbols, where the names are ids. No two are alike.
  Names shown() const;

  /// For each of `wanted`, the feature among `usable` that it stands for, or -1. Names count before
  /// aliases, and exact matches before those in another letter case. No feature is taken twice, so
  /// repeated names pair up in order.
  std::vector<Index> match(const FeatureNames& wanted, std::span<const Index> usable) const;

  /// The same for one name among all features.
  Index find(const std::string& name) const;
};

bool are_ensembl_ids(const Names& names);

}  // namespace parcella
