#pragma once

#include <vector>

#include "methods/partition/evidence.hpp"

namespace parcella {

/// Domains as unions of atoms, and a tree of the atoms in which they are a level.
struct ChosenDomains {
  std::size_t count = 1;
  std::vector<Join> joins;
};

/// Cuts the consensus tree where it scores best, up to `most` domains. Then each clear structure
/// inside a domain becomes one of its own, and each weak domain or rim is dissolved. With
/// `must_be_clear`, so is every domain that is not clear.
ChosenDomains choose_domains(const FactorField& field, const Atoms& atoms, std::size_t most,
                             bool must_be_clear);

/// The factor by which one more domain must raise `Atoms::score`.
double gain_needed(const FactorField& field);

}  // namespace parcella
