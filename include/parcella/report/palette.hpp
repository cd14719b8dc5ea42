#pragma once

#include <span>
#include <string>
#include <vector>

namespace parcella {

/// For cells without a domain. No domain's colour comes near it.
inline constexpr const char* kUnassignedColor = "#b4b4b4";

/// `count` colours as "#rrggbb"; a longer palette starts with the shorter. After Okabe and Ito's
/// seven, each is the one farthest from all before it for the eye that tells them apart worst:
/// normal, protanopic, deuteranopic or tritanopic.
std::vector<std::string> palette(std::size_t count);

/// A colour per domain. The domain named "3" has the third colour whichever others are present, and
/// domains with other names take the colours left, in order.
std::vector<std::string> domain_colors(std::span<const std::string> domains);

}  // namespace parcella
