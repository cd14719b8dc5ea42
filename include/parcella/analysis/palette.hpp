#pragma once

#include <span>
#include <string>
#include <vector>

namespace parcella {

/// For cells without a domain. No domain's colour comes near it.
inline constexpr const char* kUnassignedColor = "#b4b4b4";

/// A colour per domain, as "#rrggbb". The domain named "3" has the palette's third colour whichever
/// others are present, and domains with other names take the colours left, in order.
///
/// After Okabe and Ito's seven, each colour is the one farthest from all before it for the eye that
/// tells them apart worst: normal, protanopic, deuteranopic or tritanopic. They repeat after 256.
std::vector<std::string> domain_colors(std::span<const std::string> domains);

}  // namespace parcella
