#pragma once

#include "cohort/task.hpp"

// What travels between a cohort's command and its workers.
namespace parcella {

std::string encode(Task task);
std::string encode(Outcome outcome);

/// Throws InputError if another version of Parcella sent it.
Task decode_task(const std::string& bytes);
Outcome decode_outcome(const std::string& bytes);

}  // namespace parcella
