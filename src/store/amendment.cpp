#include "parcella/store/amendment.hpp"

#include <bit>
#include <cmath>

#include <ranges>

#include "parcella/analysis/frames.hpp"
#include "parcella/core/choice.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/random.hpp"
#include "parcella/core/version.hpp"
#include "parcella/methods/colors.hpp"
#include "store/fingerprint.hpp"

namespace parcella {
namespace {

const std::string kNotes = "uns/parcella";
const std::string kWritten = "uns/parcella/written";
constexpr const char* kMovedPrefix = "input_";

std::pair<std::string, std::string> slot_and_name(const std::string& path) {
  const std::size_t slash = path.find('/');
  return {path.substr(0, slash), path.substr(slash + 1)};
}

/// "rows:hash". The hash is a sum, so that it survives a sorting of the rows, and of single
/// precision, so that it survives a change of type.
template <class Numbers>
std::string fingerprint_of(std::size_t rows, const Numbers& numbers) {
  std::uint64_t sum = 0;
  for (const auto number : numbers) {
    if (!std::isnan(number))
      sum += Random(std::bit_cast<std::uint32_t>(static_cast<float>(number)))();
  }
  return fmt::format("{}:{:x}", rows, sum);
}

std::string fingerprint_of(const Categorical& labels) {
  std::vector<std::uint64_t> hashes;
  for (const std::string& level : labels.levels) {
    hashes.push_back(1);
    for (const unsigned char letter : level) hashes.back() = Random(hashes.back(), letter)();
  }
  std::uint64_t sum = 0;
  for (const Index code : labels.codes) sum += code < 0 ? 0 : hashes[code];
  return fmt::format("{}:{:x}", labels.size(), sum);
}

bool holds_samples(const Dataset& dataset, const std::string& name) {
  const Column* column = dataset.annotations.find(name);
  return column != nullptr && to_categorical(*column) == dataset.samples;
}

/// Whether a setting names the entry, as `features` and `within` do.
bool was_read(const Record& settings, const std::string& path) {
  const auto is_it = [&](const std::string& text) {
    return text == path || text == slot_and_name(path).second;
  };
  return std::ranges::any_of(settings, [&](const auto& setting) {
    const auto* text = std::get_if<std::string>(&setting.second);
    const auto* texts = std::get_if<Names>(&setting.second);
    return (text != nullptr && is_it(*text)) ||
           (texts != nullptr && std::ranges::any_of(*texts, is_it));
  });
}

}  // namespace

std::string notes_key(const std::string& key) {
  const Names of_the_input = {"um_per_unit", "passive_features", "values",
                              "read",        "sample_key",       "spatial_key",
                              "id_key",      "written",          "sample_units"};
  return contains(of_the_input, key.substr(0, key.find_last_not_of('_') + 1)) ? key + "_" : key;
}

std::string added_key(const std::string& key, const std::string& name) {
  return key == kDomainKey ? name : key + "_" + name;
}

Amendment::Amendment(AnnDataEditor& editor, Target target, Journal& journal)
    : editor_(editor), anndata_(editor.contents()), target_(target), journal_(journal) {
  const Names paths = anndata_.texts(kWritten + "/paths");
  const Names owners = anndata_.texts(kWritten + "/owners");
  const Names fingerprints = anndata_.texts(kWritten + "/fingerprints");
  for (std::size_t i = 0; i < std::min({paths.size(), owners.size(), fingerprints.size()}); ++i)
    written_.push_back({paths[i], owners[i], fingerprints[i]});
}

std::string Amendment::fingerprint(const std::string& slot, const std::string& name) const {
  if (!contains(anndata_.names(slot), name)) return {};
  if (slot == "obsm") {
    const auto values = anndata_.values("obsm/" + name, anndata_.size());
    return values ? fingerprint_of(values->rows, values->data) : "";
  }
  return std::visit(
      []<class T>(const T& values) {
        if constexpr (std::is_same_v<T, Categorical> || std::is_same_v<T, Names>) {
          return fingerprint_of(to_categorical(values));
        } else {
          return fingerprint_of(values.size(), values);
        }
      },
      anndata_.column(slot, name).value_or(Names()));
}

/// After cells were added or removed, a change can no longer be seen.
bool Amendment::is_unchanged(const Written& entry) const {
  const auto [slot, name] = slot_and_name(entry.path);
  const std::string now = fingerprint(slot, name);
  const auto rows = [](const std::string& text) { return text.substr(0, text.find(':')); };
  return !now.empty() && (now == entry.fingerprint || rows(now) != rows(entry.fingerprint));
}

void Amendment::make_room(const std::string& slot, const std::string& name) {
  const std::string path = slot + "/" + name;
  const auto entry = std::ranges::find(written_, path, &Written::path);
  const bool is_replaced =
      target_ == Target::original && entry != written_.end() && is_unchanged(*entry);
  if (entry != written_.end()) written_.erase(entry);
  const std::string colors = name + "_colors";
  Names taken = anndata_.names(slot);
  if (!is_replaced && contains(taken, name)) {
    const std::string moved = unused_name(kMovedPrefix + name, taken, kMovedPrefix);
    editor_.rename(slot, name, moved);
    if (taken = anndata_.names("uns"); slot == "obs" && contains(taken, colors))
      editor_.rename("uns", colors, unused_name(moved + "_colors", taken, kMovedPrefix));
    moved_from_.push_back(path);
    moved_to_.push_back(slot + "/" + moved);
    if (target_ == Target::copy) {
      journal_.note(fmt::format("the input's own {} is kept as {}", path, moved_to_.back()));
    } else {
      journal_.warn(
          fmt::format("{0}['{1}'] was not written by Parcella, or has been changed, so it is kept "
                      "as {0}['{2}']",
                      slot, name, moved));
    }
  }
  if (slot == "obs") editor_.remove("uns", colors);
}

void Amendment::store(const std::string& slot, const std::string& name, const std::string& owner,
                      const std::function<void()>& write) {
  make_room(slot, name);
  write();
  written_.push_back({slot + "/" + name, owner, fingerprint(slot, name)});
  write_list();
}

void Amendment::write_list() {
  for (const auto& [name, member] : {std::pair("paths", &Written::path),
                                     {"owners", &Written::owner},
                                     {"fingerprints", &Written::fingerprint}}) {
    Names texts;
    for (const Written& entry : written_) texts.push_back(entry.*member);
    editor_.write(kWritten, name, Value(texts));
  }
}

void Amendment::describe_samples(const Dataset& dataset, const std::string& sample_key) {
  Names columns = dataset.annotations.names();
  columns.insert(columns.begin(), {sample_key, "sample"});
  const bool is_one = dataset.samples.levels.size() == 1;
  if (is_one || target_ == Target::copy) columns.resize(2);
  const auto holder = std::ranges::find_if(
      columns, [&](const std::string& name) { return holds_samples(dataset, name); });
  std::string key = holder != columns.end() ? *holder : "sample";
  if (holder == columns.end()) {
    if (target_ == Target::original && is_one) return;
    if (target_ == Target::original) key = "parcella_sample";
    store("obs", key, "", [&] { editor_.write("obs", key, Column(dataset.samples)); });
  }
  editor_.remove(kNotes, "sample_key");
  if (key != "sample" || key == sample_key) editor_.write(kNotes, "sample_key", Value(key));
}

void Amendment::describe_coordinates(const Dataset& dataset) {
  editor_.remove(kNotes, "sample_units");
  if (!dataset.sample_units.empty()) {
    Table units;
    units.set("sample", Names(std::from_range, std::views::keys(dataset.sample_units)));
    units.set("um_per_unit",
              std::vector(std::from_range, std::views::values(dataset.sample_units)));
    editor_.remove(kNotes, "um_per_unit");
    editor_.write(kNotes, "sample_units", &units);
  } else if (dataset.um_per_unit) {
    editor_.write(kNotes, "um_per_unit", Value(*dataset.um_per_unit));
  }
  const Matrix<double> coordinates = input_coordinates(dataset);
  const bool has_own = anndata_.has("obsm/spatial");
  const bool is_same = has_own && anndata_.positions("obsm/spatial") == coordinates;
  const std::string key = has_own && !is_same ? "parcella_spatial" : "spatial";
  if (!is_same) editor_.write("obsm", key, &coordinates);
  editor_.remove(kNotes, "spatial_key");
  if (key != "spatial" || anndata_.has("obsm/spatial_fov") || anndata_.has("obsm/global"))
    editor_.write(kNotes, "spatial_key", Value(key));
}

void Amendment::describe_values(const Dataset& dataset) {
  if (!dataset.passive_features.empty())
    editor_.write(kNotes, "passive_features", Value(dataset.passive_features));
  if (dataset.log_base && !anndata_.has("uns/log1p"))
    editor_.write("uns/log1p", "base", Value(*dataset.log_base));
  if (dataset.kind == ValueKind::automatic) return;
  editor_.write(kNotes + "/values", "kind", Value(name_of(dataset.kind)));
  editor_.write(kNotes + "/values", "total", Value(total_of(dataset.values)));
}

void Amendment::clear_earlier_result(const std::string& key, const Record& settings) {
  for (const Written& entry : std::vector(written_)) {
    if (entry.owner != key || was_read(settings, entry.path)) continue;
    const auto [slot, name] = slot_and_name(entry.path);
    // What the user has changed is theirs, and moves only if its name is needed.
    const bool is_own = is_unchanged(entry);
    if (is_own && target_ == Target::copy && slot == "obs") make_room(slot, name);
    if (is_own && target_ == Target::original) editor_.remove(slot, name);
    if (is_own && slot == "obs") editor_.remove("uns", name + "_colors");
    std::erase_if(written_, [&](const Written& other) { return other.path == entry.path; });
  }
  const Names notes = anndata_.names(kNotes);
  const std::string run = notes_key(key);
  if (target_ == Target::copy && contains(notes, run))
    editor_.rename(kNotes, run, unused_name(run, notes, kMovedPrefix));
  editor_.remove(kNotes, run);
}

void Amendment::store_result(const DomainResult& result, const std::string& key) {
  clear_earlier_result(key, result.settings);
  const auto put = [&](const std::string& slot, const std::string& name,
                       const AnnDataEditor::Element& element) {
    store(slot, name, key, [&] { editor_.write(slot, name, element); });
  };
  put("obs", key, Column(result.domains));
  editor_.write("uns", key + "_colors", Value(colors_of(result)));
  put("obs", added_key(key, "confidence"), &result.confidence);
  for (const auto& [name, column] : result.columns) {
    const std::string stored =
        key + name.substr(name.starts_with(kDomainKey) ? kDomainKey.size() : 0);
    put("obs", stored, column);
    if (const auto* level = std::get_if<Categorical>(&column))
      editor_.write("uns", stored + "_colors", Value(colors_of(result, *level)));
  }
  for (const auto& [name, matrix] : result.embeddings) put("obsm", name, &matrix);
  write_notes(kNotes + "/" + notes_key(key), result);
}

void Amendment::write_notes(const std::string& run, const DomainResult& result) {
  Names embeddings;
  for (const auto& [name, matrix] : result.embeddings) embeddings.push_back(name);
  editor_.write(run, "method", Value(result.method));
  editor_.write(run, "version", Value(std::string(version())));
  editor_.write(run, "labels_checksum", Value(labels_checksum(result.domains)));
  editor_.write(run, "embeddings", Value(embeddings));
  editor_.write(run, "warnings", Value(journal_.warnings()));
  for (const auto& [name, value] : result.settings) editor_.write(run + "/settings", name, value);
  for (const auto& [name, value] : journal_.choices()) editor_.write(run + "/choices", name, value);
  for (const auto& [stage, time] : journal_.seconds())
    editor_.write(run + "/seconds", stage, Value(time));
  for (const auto& [name, table] : result.tables) editor_.write(run, name, &table);
  if (moved_from_.empty()) return;
  editor_.write(run + "/renamed", "from", Value(moved_from_));
  editor_.write(run + "/renamed", "to", Value(moved_to_));
}

}  // namespace parcella
