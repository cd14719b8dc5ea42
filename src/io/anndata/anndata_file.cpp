#include "io/anndata/anndata_file.hpp"

#include <cmath>

#include "io/buffer.hpp"
#include "io/text/table_file.hpp"

namespace parcella {
namespace {

using hdf5::Holds;
using hdf5::Node;

std::string index_name(const Node& frame) {
  if (std::string name = frame.text_attribute("_index"); !name.empty()) return name;
  if (frame.is_group()) return "_index";
  const Names fields = frame.names();
  return contains(fields, "index") || fields.empty() ? "index" : fields[0];
}

Categorical categories(const Node& codes, const Node& levels) {
  Categorical column{codes.read<Index>(),
                     (levels.is_group() ? levels.at("values") : levels).read_texts()};
  for (Index& code : column.codes) {
    if (code >= std::ssize(column.levels)) {
      fail("'{}' has a code without a category; export it again", codes.path());
    }
    code = std::max(code, kUnassigned);
  }
  return column;
}

std::optional<Column> plain_column(const Node& values) {
  if (values.holds() == Holds::other || values.shape().size() != 1) return std::nullopt;
  switch (values.holds()) {
    case Holds::integers:
      return values.read<std::int64_t>();
    case Holds::reals:
      return values.read<double>();
    case Holds::texts:
      return values.read_texts();
    case Holds::booleans: {
      Categorical flags{{}, {"False", "True"}};
      for (const auto flag : values.read<std::int8_t>()) flags.codes.push_back(flag != 0 ? 1 : 0);
      return flags;
    }
    default:
      return std::nullopt;
  }
}

void blank_out(Column& column, const Node& mask) {
  const auto is_missing = mask.read<std::int8_t>();
  if (is_missing.size() != size_of(column))
    fail("'{}' has another length than its values; export it again", mask.path());
  for (std::size_t row = 0; row < is_missing.size(); ++row) {
    if (is_missing[row] == 0) continue;
    if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&column)) {
      column = std::vector<double>(integers->begin(), integers->end());
    }
    if (auto* numbers = std::get_if<std::vector<double>>(&column)) (*numbers)[row] = std::nan("");
    if (auto* texts = std::get_if<Names>(&column)) (*texts)[row].clear();
    if (auto* flags = std::get_if<Categorical>(&column)) flags->codes[row] = kUnassigned;
  }
}

std::vector<std::int64_t> read_offsets(const Node& group, std::size_t lines) {
  const Node indptr = group.at("indptr");
  if (indptr.shape() != hdf5::Shape{lines + 1}) {
    fail("'{}' does not have {} entries, as the rest of the file says; export it again",
         indptr.path(), lines + 1);
  }
  auto offsets = indptr.read<std::int64_t>();
  const std::size_t stored = std::min(group.at("data").size(), group.at("indices").size());
  if (offsets[0] != 0 || !std::is_sorted(offsets.begin(), offsets.end()) ||
      static_cast<std::size_t>(offsets.back()) > stored) {
    fail("'{}' does not match the {} stored values; export it again", indptr.path(), stored);
  }
  check_memory(8.0 * static_cast<double>(offsets.back()), group.path());
  return offsets;
}

template <class T>
SharedArray<T> read_shared(const Node& dataset, std::size_t count) {
  Buffer<T> buffer(count);
  dataset.read_into(buffer.span());
  return std::move(buffer).share();
}

}  // namespace

Values read_compressed_rows(const Node& group, std::size_t rows, std::size_t cols) {
  auto offsets = read_offsets(group, rows);
  const std::size_t entries = offsets.back();
  return Values::sparse(cols, std::move(offsets), read_shared<Index>(group.at("indices"), entries),
                        read_shared<float>(group.at("data"), entries));
}

Extent extent_of_compressed(const Node& group, std::size_t cells, std::size_t features) {
  return {cells, features, (sizeof(float) + sizeof(Index)) * group.at("data").size()};
}

bool is_zarr(const fs::path& path) {
  if (!fs::is_directory(path)) return matches(path.filename().string(), "*.zarr.zip");
  return fs::exists(path / "zarr.json") || fs::exists(path / ".zgroup");
}

AnnDataFile::AnnDataFile(const fs::path& path, const ReadOptions& options)
    : h5ad_(std::make_shared<const fs::path>(path)) {
  if (is_zarr(path)) {
    if (!options.foreign.zarr_as_h5ad) fail_without_python("Zarr");
    h5ad_ = options.foreign.zarr_as_h5ad(path, options.table);
  }
  root_ = Node::open(*h5ad_);
  if (!root_.has("obs")) {
    if (root_.text_attribute("format") == "parcella-reference")
      fail("it is a reference, which holds no cells; give it to `parcella extend` as `reference`");
    fail(
        "it is an HDF5 file in no layout that Parcella reads, and holds: {}; give an h5ad, a 10x "
        "matrix or a GEF file",
        list_names(root_.names()));
  }
}

Names AnnDataFile::column_names(const Node& frame) {
  Names names = frame.is_group() ? frame.text_attributes("column-order") : frame.names();
  if (!frame.is_group()) std::erase(names, index_name(frame));
  return names;
}

Names AnnDataFile::index(const Node& frame) {
  const Node index = frame.at(index_name(frame));
  if (!index.has("codes")) return (index.is_group() ? index.at("values") : index).read_texts();
  const Categorical column = categories(index.at("codes"), index.at("categories"));
  Names names;
  for (std::size_t row = 0; row < column.size(); ++row) names.emplace_back(column.text(row));
  return names;
}

std::optional<Column> AnnDataFile::column(const Node& frame, const std::string& name) const {
  const Node node = frame.at(name);
  if (node.is_group()) {
    if (node.has("codes")) return categories(node.at("codes"), node.at("categories"));
    auto column = node.has("mask") ? plain_column(node.at("values")) : std::nullopt;
    if (column) blank_out(*column, node.at("mask"));
    return column;
  }
  auto levels = frame.is_group() ? node.referenced_by("categories")
                                 : root_.find("uns/" + name + "_categories");
  if (levels && node.holds() == Holds::integers) return categories(node, *levels);
  return plain_column(node);
}

Names AnnDataFile::members(std::string_view slot) const {
  const auto group = root_.find(slot);
  return group ? group->names() : Names();
}

template <class T>
std::optional<Matrix<T>> AnnDataFile::dense(const Node& element) const {
  if (!element.is_group()) {
    const bool is_numeric = element.holds() == Holds::reals || element.holds() == Holds::integers;
    if (!is_numeric || element.shape().size() != 2) return std::nullopt;
    return element.read_matrix<T>();
  }
  const Names names = column_names(element);
  std::optional<Matrix<T>> matrix;
  for (std::size_t j = 0; j < names.size(); ++j) {
    const Node stored = element.at(names[j]);
    if (stored.holds() != Holds::reals && stored.holds() != Holds::integers) return std::nullopt;
    const auto numbers = stored.read<T>();
    if (!matrix) matrix.emplace(numbers.size(), names.size());
    if (numbers.size() != matrix->rows()) return std::nullopt;
    for (std::size_t i = 0; i < numbers.size(); ++i) (*matrix)(i, j) = numbers[i];
  }
  return matrix;
}

template std::optional<Matrix<float>> AnnDataFile::dense(const Node&) const;
template std::optional<Matrix<double>> AnnDataFile::dense(const Node&) const;

Values AnnDataFile::values(const Node& element, std::size_t rows,
                           std::optional<std::size_t> cols) const {
  const auto check_shape = [&](double height, double width) {
    // Without names to vouch for it, a width is believed up to that of any embedding.
    if (height == rows && (cols ? width == *cols : width >= 0 && width <= 1e6)) {
      return static_cast<std::size_t>(width);
    }
    fail("'{}' claims {:.0f} x {:.0f} values, but the file names {} cells{}; export it again",
         element.path(), height, width, rows, cols ? fmt::format(" and {} features", *cols) : "");
  };
  if (!element.is_group()) {
    const auto [height, width] = element.matrix_shape();
    check_shape(height, width);
    return {rows, width, read_shared<float>(element, element.size())};
  }
  const std::string encoding =
      element.text_attribute("encoding-type") + element.text_attribute("h5sparse_format");
  if (!encoding.starts_with("cs")) {
    auto frame = dense<float>(element);
    if (!frame)
      fail("'{}' is not a matrix of numbers; choose another with `features`", element.path());
    check_shape(frame->rows(), frame->cols());
    return Values::dense(std::move(*frame));
  }
  auto shape = element.number_attributes("shape");
  if (shape.empty()) shape = element.number_attributes("h5sparse_shape");
  shape.resize(2);
  const std::size_t width = check_shape(shape[0], shape[1]);
  if (encoding.starts_with("csr")) return read_compressed_rows(element, rows, width);
  const Node indices = element.at("indices");
  const Node data = element.at("data");
  return rows_from_columns(
      rows, read_offsets(element, width),
      [&](std::size_t first, std::span<Index> cells, std::span<float> numbers) {
        indices.read_into(cells, first);
        data.read_into(numbers, first);
      });
}

Names AnnDataFile::note_texts(const std::string& name) const {
  const auto node = root_.find("uns/parcella/" + name);
  return node && node->holds() == Holds::texts ? node->read_texts() : Names();
}

std::string AnnDataFile::note_text(const std::string& name) const {
  const Names texts = note_texts(name);
  return texts.empty() ? std::string() : texts[0];
}

std::optional<double> AnnDataFile::note_number(const std::string& name) const {
  const auto node = root_.find("uns/parcella/" + name);
  const bool is_number =
      node && (node->holds() == Holds::reals || node->holds() == Holds::integers);
  return is_number && node->size() == 1 ? std::optional(node->read<double>()[0]) : std::nullopt;
}

}  // namespace parcella
