#pragma once

#include <string>

#include "parcella/core/dataset.hpp"

namespace parcella {

/// `requested` if it is not automatic, else what the source says, else what the values look like.
ValueKind resolve_kind(const Dataset& dataset, ValueKind requested = ValueKind::automatic);

/// A few words for people, such as "values that are already normalised".
std::string describe(ValueKind kind);

}  // namespace parcella
