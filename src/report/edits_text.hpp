#pragma once

#include "parcella/methods/result.hpp"

namespace parcella {

/// The sentences of the methods paragraph on marks and edits, in their order. `unit` is "cell" or
/// "spot".
Names describe_edits(const DomainResult& result, const std::string& unit);

}  // namespace parcella
