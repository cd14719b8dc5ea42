#pragma once

#include <memory>

#include "parcella/methods/marks.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/methods/tissue.hpp"

namespace parcella {

/// Finds domains from a few marked cells. It is prepared once, and then fits any marks quickly. A
/// fit depends on its arguments alone, not on earlier fits, and several may run at once.
///
/// Each result has the table "suggestions" (sample, cell_id, x, y, domain, alternative,
/// confidence): the cells where a further mark would help most, best first.
class Guide {
 public:
  /// `dataset` must outlive it.
  Guide(const Dataset& dataset, const TissueOptions& options, Journal& journal);

  /// From marks alone. `marked` has an entry per cell, and is kUnassigned for most.
  DomainResult fit(const Categorical& marked, Journal& journal) const;

  /// As `edit_domains`, but the marks carry to like cells of the domains that they lie in, in all
  /// samples. Other domains keep their cells. If `start` has no cells, it is the fit above.
  DomainResult fit(const DomainResult& start, const Marks& marks, Journal& journal) const;

 private:
  struct Prepared;

  const Dataset& dataset_;
  std::shared_ptr<const Prepared> prepared_;
};

}  // namespace parcella
