#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace parcella {

using Names = std::vector<std::string>;
using Patterns = std::initializer_list<const char*>;

std::string_view trim(std::string_view text);

/// Changes ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);

/// "1 domain", "7 domains".
std::string counted(std::size_t count, std::string_view noun);

/// Small letters and digits alone, with "u" for the micro sign, so that "Centroid X µm",
/// "centroid_x_um" and R's "Centroid.X.µm" are one name.
std::string fold(std::string_view name);

/// With the wildcards `*` and `?`, in any letter case.
bool matches(const std::string& text, std::string_view pattern);
bool matches_any(const std::string& text, Patterns patterns);

bool contains(const Names& names, std::string_view name);

/// Gives a repeated name the ending "-1", "-2", ..., as scanpy does. Returns those that repeated.
Names make_distinct(Names& names);

/// `name` with `prefix` put before it until it is not among `taken`.
std::string unused_name(std::string name, const Names& taken, std::string_view prefix);

}  // namespace parcella
