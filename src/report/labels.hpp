#pragma once

#include <nlohmann/json.hpp>

#include "report/maps.hpp"

// What the page needs to correct a result.
namespace parcella {

/// Of the cells and their domains, so that marks are taken up again only on their own result.
std::string label_fingerprint(const Dataset& dataset, const Categorical& domains);

/// Colours for the domains that a user adds to `count` others.
Names spare_colors(std::size_t count);

/// The page's "levels" from coarse to fine, the result's own among them under the name "", and the
/// "leaves" of its tree. Adds their labels to the channels.
nlohmann::json pack_levels(const Dataset& dataset, const DomainResult& result, Maps& maps);

/// A corrected result for a page that shows those cells, as `fittedLabels` in labels.js reads it.
std::string pack_labels(const DomainResult& result, std::span<const Index> cells,
                        const Names& warnings);

}  // namespace parcella
