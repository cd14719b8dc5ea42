#pragma once

#include <nlohmann/json.hpp>

#include "parcella/report/report.hpp"
#include "report/maps.hpp"

namespace parcella {

/// The images that the page of that content shows.
std::unique_ptr<TissueImages> images_of(const Dataset& dataset, const ReportContent& content);

/// Adds an overview of each sample's image to the channels, as "image-0", ..., and says in the
/// page's `samples` where it lies. An input's image that is of no use is left out, with a note.
void pack_backdrops(const Dataset& dataset, const ReportContent& content, nlohmann::json& samples,
                    std::vector<Channel>& channels);

}  // namespace parcella
