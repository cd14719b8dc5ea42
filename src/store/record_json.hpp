#pragma once

#include <nlohmann/json_fwd.hpp>

#include "parcella/core/record.hpp"

namespace parcella {

// nlohmann's library finds these by their names. NaN is written as null.
void to_json(nlohmann::ordered_json& object, const Record& record);
void from_json(const nlohmann::ordered_json& object, Record& record);

}  // namespace parcella
