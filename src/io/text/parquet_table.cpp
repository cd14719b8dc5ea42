#include <cmath>

#include "io/text/table_file.hpp"
#include "parcella/core/pipeline.hpp"

namespace parcella {
namespace {

/// Calls use(numbers) with the column's own vector of reals or integers.
template <class Use>
void with_numbers(const Table& batch, const std::string& name, const Use& use) {
  const Column& column = batch.at(name);
  if (const auto* reals = std::get_if<std::vector<double>>(&column)) return use(*reals);
  if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&column)) return use(*integers);
  // Numbers that were stored as text.
  const Categorical texts = to_categorical(column);
  std::vector<double> numbers;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const auto number = parse_number(texts.text(row), '.');
    if (!number && !is_placeholder(texts.text(row)))
      fail("the column '{}' holds no numbers; choose another", name);
    numbers.push_back(number.value_or(std::nan("")));
  }
  use(numbers);
}

Column convert(const Table& batch, const std::string& name, As type) {
  if (type == As::number || type == As::found) {
    std::vector<double> reals;
    with_numbers(batch, name, [&](const auto& all) { reals.assign(all.begin(), all.end()); });
    return reals;
  }
  const Column& column = batch.at(name);
  if (type == As::label) return to_categorical(column);
  Names texts;
  texts.reserve(batch.rows());
  if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&column)) {
    for (const std::int64_t id : *integers) texts.push_back(fmt::to_string(id));
    return texts;
  }
  const Categorical labels = to_categorical(column);
  for (std::size_t row = 0; row < labels.size(); ++row) texts.emplace_back(labels.text(row));
  return texts;
}

Rows select(const Table& batch, const Selection& selection, const Names& names) {
  Rows rows;
  for (const auto& [column, type] : selection.columns) {
    rows.columns.push_back(convert(batch, names[column], type));
  }
  Matrix<float> features(batch.rows(), selection.features.size());
  for (std::size_t j = 0; j < features.cols(); ++j) {
    with_numbers(batch, names[selection.features[j]], [&](const auto& numbers) {
      for (std::size_t i = 0; i < numbers.size(); ++i)
        features(i, j) = static_cast<float>(numbers[i]);
    });
  }
  rows.values = Values::dense(std::move(features));
  return rows;
}

ColumnProfile profile_of(const Table& batch, const std::string& name) {
  const Column& column = batch.at(name);
  if (std::holds_alternative<Categorical>(column)) return {.is_empty = false};
  auto numbers = std::get<std::vector<double>>(convert(batch, name, As::number));
  numbers.resize(std::min<std::size_t>(numbers.size(), 4096));
  const bool is_id = std::holds_alternative<std::vector<std::int64_t>>(column) &&
                     !numbers.empty() && std::abs(numbers.back()) >= 1e15;
  if (is_id) return {.is_empty = false};
  ColumnProfiler profiler;
  for (const double number : numbers) profiler.add(number);
  return profiler.profile();
}

}  // namespace

void TableFile::open_parquet() {
  if (!foreign_.parquet_columns || !foreign_.parquet_rows) fail_without_python("Parquet");
  dialect_.names = foreign_.parquet_columns(path_);
  dialect_.profiles.resize(width());
  const std::optional<Table> first = foreign_.parquet_rows(path_, names())();
  for (std::size_t j = 0; first && j < width(); ++j)
    dialect_.profiles[j] = profile_of(*first, names()[j]);
}

void TableFile::scan_parquet(const Selection& selection, const Digest& digest) const {
  std::vector<bool> is_wanted(width());
  for (const auto& [column, type] : selection.columns) is_wanted[column] = true;
  for (const std::size_t column : selection.features) is_wanted[column] = true;
  Names wanted;
  for (std::size_t column = 0; column < width(); ++column) {
    if (is_wanted[column]) wanted.push_back(names()[column]);
  }
  const ForeignReaders::Batches next_batch = foreign_.parquet_rows(path_, wanted);
  run_pipeline([&]() -> PipelineTask {
    std::optional<Table> batch = next_batch();
    if (!batch) return nullptr;
    return [&, batch = std::move(*batch)] { return digest(select(batch, selection, names())); };
  });
}

}  // namespace parcella
