#pragma once

#include <nlohmann/json.hpp>

#include "parcella/report/report.hpp"
#include "report/maps.hpp"

// The columns per cell that the map can be coloured by, other than features.
namespace parcella {

/// The `named` annotations, the content's own columns, and those annotations that describe cells
/// rather than samples. Throws InputError for a named one that has too many classes.
Table choose_annotations(const Dataset& dataset, const ReportContent& content, const Names& named);

/// Adds each to the channels, as "annotation-0", ... One of classes also gets each domain's
/// make-up.
nlohmann::json pack_annotations(const Table& annotations, const Categorical& domains, Maps& maps);

/// Adds the channel "registered": x, y and z of every n-th cell on the maps. Null without
/// positions.
nlohmann::json pack_registered(const Matrix<double>& positions, Maps& maps);

}  // namespace parcella
