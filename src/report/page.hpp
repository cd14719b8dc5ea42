#pragma once

#include <string_view>

namespace parcella {

/// page/page.html with its style sheet and scripts inside. cmake/embed_page.cmake defines it.
extern const std::string_view kReportPage;

}  // namespace parcella
