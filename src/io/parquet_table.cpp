#include <cmath>

#include "io/buffer.hpp"
#include "io/table_file.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

struct SeenEnough : std::exception {};

std::optional<std::vector<double>> numbers_in(const Column& column) {
  if (const auto* numbers = std::get_if<std::vector<double>>(&column)) return *numbers;
  const auto* integers = std::get_if<std::vector<std::int64_t>>(&column);
  if (integers == nullptr) return std::nullopt;
  return std::vector<double>(integers->begin(), integers->end());
}

std::vector<double> require_numbers(const Table& batch, const std::string& name) {
  auto numbers = numbers_in(batch.at(name));
  if (!numbers) fail("the column '{}' holds no numbers; choose another", name);
  return std::move(*numbers);
}

Column convert(const Table& batch, const std::string& name, As type) {
  if (type == As::number || type == As::found) return require_numbers(batch, name);
  const Column& column = batch.at(name);
  if (type == As::text && std::holds_alternative<Names>(column)) return column;
  Categorical labels = to_categorical(column);
  if (type == As::label) return labels;
  Names texts;
  texts.reserve(labels.size());
  for (std::size_t row = 0; row < labels.size(); ++row) texts.emplace_back(labels.text(row));
  return texts;
}

ColumnProfile profile_of(const Column& column) {
  auto numbers = numbers_in(column);
  if (!numbers) return {.is_empty = false};
  numbers->resize(std::min<std::size_t>(numbers->size(), 4096));
  const bool is_id = column.index() == 1 && !numbers->empty() && std::abs(numbers->back()) >= 1e15;
  return is_id ? ColumnProfile{.is_empty = false} : profile_numbers(std::move(*numbers));
}

}  // namespace

void TableFile::open_parquet() {
  if (!foreign_.parquet_columns || !foreign_.parquet_rows) fail_without_python("Parquet");
  dialect_.names = foreign_.parquet_columns(path_);
  dialect_.profiles.resize(width());
  try {
    foreign_.parquet_rows(path_, names(), [&](const Table& batch) {
      for (std::size_t j = 0; j < width(); ++j)
        dialect_.profiles[j] = profile_of(batch.at(names()[j]));
      throw SeenEnough();
    });
  } catch (const SeenEnough&) {
    return;
  }
}

void TableFile::scan_parquet(const Selection& selection, const Digest& digest) const {
  std::vector<bool> is_wanted(width());
  for (const auto& [column, type] : selection.columns) is_wanted[column] = true;
  for (const std::size_t column : selection.features) is_wanted[column] = true;
  Names wanted;
  for (std::size_t column = 0; column < width(); ++column) {
    if (is_wanted[column]) wanted.push_back(names()[column]);
  }
  foreign_.parquet_rows(path_, wanted, [&](const Table& batch) {
    check_interrupt();
    Rows rows;
    for (const auto& [column, type] : selection.columns) {
      rows.columns.push_back(convert(batch, names()[column], type));
    }
    Matrix<float> features(batch.rows(), selection.features.size());
    for (std::size_t j = 0; j < features.cols(); ++j) {
      const auto numbers = require_numbers(batch, names()[selection.features[j]]);
      for (std::size_t i = 0; i < numbers.size(); ++i)
        features(i, j) = static_cast<float>(numbers[i]);
    }
    rows.values = Values::dense(std::move(features));
    digest(std::move(rows))();
  });
}

}  // namespace parcella
