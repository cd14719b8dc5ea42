#pragma once

#include <memory>

#include "parcella/methods/marks.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/methods/tissue.hpp"

namespace parcella {

struct GuideSpace;

/// Finds domains from a few marked cells. It is prepared once, and then fits any marks quickly. A
/// fit depends on its arguments alone, not on earlier fits, and several may run at once.
///
/// Each result has the table "suggestions" (sample, cell_id, x, y, domain,
/// confidence): the cells where a further mark would help most, best first.
class Guide {
 public:
  /// `dataset` must outlive it.
  Guide(const Dataset& dataset, const TissueOptions& options, Journal& journal);

  /// As `edit_domains`, but the marks carry to like cells of the domains that they lie in, in all
  /// samples. Other domains keep their cells. If `start` has no cells, the marks alone decide.
  DomainResult fit(const DomainResult& start, const Marks& marks, Journal& journal) const;

 private:
  const Dataset& dataset_;
  std::shared_ptr<const GuideSpace> space_;
};

/// One fit from marks alone. Marks that cannot be used are refused before the slow part.
DomainResult guide(const Dataset& dataset, const Marks& marks, const TissueOptions& options,
                   Journal& journal);

/// Labels that are only a few marks, carried to the other cells of their samples. Any other labels
/// come back as they are.
Categorical complete_labels(const Dataset& dataset, const Categorical& labels,
                            const TissueOptions& options, Journal& journal);

}  // namespace parcella
