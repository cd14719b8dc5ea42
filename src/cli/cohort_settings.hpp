#pragma once

#include "cli/method_command.hpp"

namespace parcella::cli {

struct CohortSettings : MethodSettings {
  std::string sheet;
  std::string reference;
  std::optional<int> n_domains;
  int draw_size = 200'000;
  std::string scheduler;
  std::optional<int> workers;
  double patience = 60;
  ExtensionOptions extension;
};

/// The command without `run`.
Command cohort_options(CohortSettings& settings);

void check_settings(const CohortSettings& settings, const Host& host);

/// Of the version, and of the settings that decide what is read and how it is prepared.
std::string preparation_fingerprint(CohortSettings settings);

}  // namespace parcella::cli
