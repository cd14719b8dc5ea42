#include "cohort/messages.hpp"

#include <nlohmann/json.hpp>

#include "parcella/core/error.hpp"
#include "parcella/core/version.hpp"
#include "store/record_json.hpp"

namespace parcella {
namespace {

// CBOR, unlike JSON, carries file names that are no valid text.
using Json = nlohmann::ordered_json;

auto fields_of(Task& task, std::string& path) {
  return std::tie(task.settings, task.arguments, task.threads, task.row.sample, path,
                  task.row.columns, task.name, task.input.is_split, task.input.error,
                  task.piece_cells, task.preview_cells, task.reference, task.novel_names,
                  task.labels);
}

auto fields_of(Outcome& outcome) {
  return std::tie(outcome.error, outcome.is_bad_sample, outcome.cells, outcome.discoveries,
                  outcome.labels, outcome.result, outcome.was_written, outcome.warnings);
}

template <class... Fields>
std::string pack(std::tuple<Fields&...> fields) {
  Json message = Json::array({version()});
  std::apply([&](const auto&... field) { (message.push_back(field), ...); }, fields);
  std::string bytes;
  Json::to_cbor(message, bytes);
  return bytes;
}

template <class... Fields>
void unpack(const std::string& bytes, std::tuple<Fields&...> fields) {
  const Json message = Json::from_cbor(bytes);
  if (const std::string sender = message.at(0); sender != version()) {
    fail("the worker has Parcella {} and the command {}; install one version on all machines",
         version(), sender);
  }
  std::size_t at = 0;
  std::apply([&](auto&... field) { (message.at(++at).get_to(field), ...); }, fields);
}

}  // namespace

std::string encode(Task task) {
  std::string path = task.row.path;
  return pack(fields_of(task, path));
}

std::string encode(Outcome outcome) {
  return pack(fields_of(outcome));
}

Task decode_task(const std::string& bytes) {
  Task task;
  std::string path;
  unpack(bytes, fields_of(task, path));
  task.row.path = path;
  return task;
}

Outcome decode_outcome(const std::string& bytes) {
  Outcome outcome;
  unpack(bytes, fields_of(outcome));
  return outcome;
}

}  // namespace parcella
