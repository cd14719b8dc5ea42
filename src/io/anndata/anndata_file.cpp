#include "io/anndata/anndata_file.hpp"

#include <cmath>

#include "io/buffer.hpp"
#include "io/files.hpp"
#include "io/text/text_dialect.hpp"
#include "parcella/core/parallel.hpp"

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

bool holds_numbers(const Node& array) {
  const Holds holds = array.holds();
  return holds == Holds::reals || holds == Holds::integers || holds == Holds::booleans;
}

/// "csr", "csc" or neither.
std::string compression_of(const Node& group) {
  return (group.text_attribute("encoding-type") + group.text_attribute("h5sparse_format"))
      .substr(0, 3);
}

std::vector<double> stated_shape(const Node& group) {
  auto shape = group.number_attributes("shape");
  if (shape.empty()) shape = group.number_attributes("h5sparse_shape");
  shape.resize(2);
  return shape;
}

}  // namespace

std::string AnnData::text(const std::string& path) const {
  const Names all = texts(path);
  return all.empty() ? std::string() : all[0];
}

Table AnnData::table(const std::string& frame) const {
  Table table;
  for (const std::string& name : names(frame)) {
    if (auto found = column(frame, name)) table.set(name, std::move(*found));
  }
  return table;
}

Names to_texts(Column column) {
  if (auto* texts = std::get_if<Names>(&column)) return std::move(*texts);
  const Categorical labels = to_categorical(column);
  Names texts(labels.size());
  for (std::size_t row = 0; row < texts.size(); ++row) texts[row] = labels.text(row);
  return texts;
}

std::optional<std::vector<double>> to_numbers(const Column& column) {
  if (const auto* reals = std::get_if<std::vector<double>>(&column)) return *reals;
  if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&column))
    return std::vector<double>(integers->begin(), integers->end());
  std::vector<double> numbers;
  for (const std::string& text : to_texts(column)) {
    const auto number = text.empty() ? std::nan("") : parse_number(trim(text), '.');
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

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

std::shared_ptr<const AnnData> open_anndata(const fs::path& path, const std::string& table,
                                            const ForeignReaders& foreign) {
  if (!is_zarr(path)) return std::make_shared<const AnnDataFile>(path);
  if (!foreign.read_zarr) fail_without_python("Zarr");
  return foreign.read_zarr(path, table);
}

Node file_with_uns(const AnnData& anndata, const fs::path& scratch) {
  if (const auto* file = dynamic_cast<const AnnDataFile*>(&anndata)) return file->root();
  anndata.write_h5ad(scratch, true);
  Node root = Node::open(scratch);
  fs::remove(scratch);
  return root;
}

AnnDataFile::AnnDataFile(fs::path path) : path_(std::move(path)), root_(Node::open(path_)) {
  if (!root_.has("obs")) {
    if (root_.text_attribute("format") == "parcella-reference")
      fail("it is a reference, which holds no cells; give it to `parcella extend` as `reference`");
    fail(
        "it is an HDF5 file in no layout that Parcella reads, and holds: {}; give an h5ad, a 10x "
        "matrix or a GEF file",
        list_names(root_.names()));
  }
}

std::optional<Node> AnnDataFile::find(const std::string& path) const {
  auto node = root_.find(path);
  if (!node && path.starts_with("raw/")) node = root_.find("raw." + path.substr(4));
  // A matrix that is None was once stored as a scalar.
  return node && path == "X" && !node->is_group() && node->shape().size() != 2 ? std::nullopt
                                                                               : node;
}

Node AnnDataFile::at(const std::string& path) const {
  const auto node = find(path);
  return node ? *node : root_.at(path);
}

Names AnnDataFile::names(const std::string& path) const {
  const auto node = find(path);
  if (!node || (node->is_group() && compression_of(*node).starts_with("cs"))) return {};
  if (!node->text_attribute("_index").empty()) return node->text_attributes("column-order");
  Names names = node->names();
  // Before anndata 0.7, a data frame was an array of records.
  if (path == "obs" || path.ends_with("var")) std::erase(names, index_name(*node));
  return names;
}

std::size_t AnnDataFile::size() const {
  const Node index = at("obs").at(index_name(at("obs")));
  return (index.is_group() ? index.at(index.has("codes") ? "codes" : "values") : index).size();
}

Names AnnDataFile::index(const std::string& frame) const {
  const Node index = at(frame).at(index_name(at(frame)));
  if (!index.has("codes")) return (index.is_group() ? index.at("values") : index).read_texts();
  return to_texts(categories(index.at("codes"), index.at("categories")));
}

std::optional<Column> AnnDataFile::column(const std::string& path, const std::string& name) const {
  const Node frame = at(path);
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

std::optional<Values> AnnDataFile::values(const std::string& path, std::size_t rows,
                                          std::optional<std::size_t> cols) const {
  const Node element = at(path);
  const auto check_shape = [&](double height, double width) {
    // Without names to vouch for it, a width is believed up to that of any embedding.
    if (height == rows && (cols ? width == *cols : width >= 0 && width <= 1e6)) {
      return static_cast<std::size_t>(width);
    }
    fail("'{}' claims {:.0f} x {:.0f} values, but the file names {} cells{}; export it again",
         element.path(), height, width, rows, cols ? fmt::format(" and {} features", *cols) : "");
  };
  if (!element.is_group()) {
    if (!holds_numbers(element) || element.shape().size() != 2) return std::nullopt;
    const auto [height, width] = element.matrix_shape();
    check_shape(height, width);
    return Values{rows, width, read_shared<float>(element, element.size())};
  }
  const std::string compression = compression_of(element);
  if (!compression.starts_with("cs")) return std::nullopt;
  const auto shape = stated_shape(element);
  const std::size_t width = check_shape(shape[0], shape[1]);
  if (compression == "csr") return read_compressed_rows(element, rows, width);
  const Node indices = element.at("indices");
  const Node data = element.at("data");
  return rows_from_columns(
      rows, read_offsets(element, width),
      [&](std::size_t first, std::span<Index> cells, std::span<float> numbers) {
        indices.read_into(cells, first);
        data.read_into(numbers, first);
      });
}

std::optional<Values> AnnDataFile::some_values(const std::string& path, std::size_t begin,
                                               std::size_t end) const {
  const Node element = at(path);
  if (!element.is_group()) {
    if (!holds_numbers(element) || element.shape().size() != 2) return std::nullopt;
    Matrix<float> matrix(end - begin, element.matrix_shape().second);
    element.read_into(matrix.flat(), begin);
    return Values::dense(std::move(matrix));
  }
  if (compression_of(element) != "csr") return std::nullopt;
  std::vector<std::int64_t> offsets(end - begin + 1);
  element.at("indptr").read_into(std::span(offsets), begin);
  const std::int64_t first = offsets.front();
  if (first < 0 || !std::is_sorted(offsets.begin(), offsets.end()) ||
      static_cast<std::size_t>(offsets.back()) > element.at("data").shape().at(0)) {
    fail("'{}' is no valid sparse matrix; export the file again", element.path());
  }
  for (std::int64_t& offset : offsets) offset -= first;
  std::vector<Index> columns(offsets.back());
  std::vector<float> data(columns.size());
  element.at("indices").read_into(std::span(columns), first);
  element.at("data").read_into(std::span(data), first);
  return Values::sparse(static_cast<std::size_t>(stated_shape(element)[1]), std::move(offsets),
                        std::move(columns), std::move(data));
}

Extent AnnDataFile::extent(const std::string& path) const {
  const auto matrix = find(path);
  if (!matrix) return {};
  if (!matrix->is_group()) {
    const hdf5::Shape shape = matrix->shape();
    return shape.size() == 2 ? Extent{shape[0], shape[1], sizeof(float) * matrix->size()}
                             : Extent();
  }
  const auto shape = stated_shape(*matrix);
  const auto is_index = [](double size) { return size > 0 && size < 0x1p31; };
  if (!is_index(shape[0]) || !is_index(shape[1])) return {};
  return extent_of_compressed(*matrix, static_cast<std::size_t>(shape[0]),
                              static_cast<std::size_t>(shape[1]));
}

std::optional<Matrix<double>> AnnDataFile::positions(const std::string& path) const {
  const Node element = at(path);
  const hdf5::Shape shape = element.is_group() ? hdf5::Shape() : element.shape();
  if (shape.size() != 2 || shape[1] < 2 || shape[1] > 3) return std::nullopt;
  if (holds_numbers(element)) return element.read_matrix<double>();
  auto numbers = element.holds() == Holds::texts ? to_numbers(element.read_texts()) : std::nullopt;
  if (!numbers) return std::nullopt;
  return Matrix<double>(shape[0], shape[1], std::move(*numbers));
}

Names AnnDataFile::texts(const std::string& path) const {
  const auto node = find(path);
  return node && node->holds() == Holds::texts ? node->read_texts() : Names();
}

std::optional<double> AnnDataFile::number(const std::string& path) const {
  const auto node = find(path);
  if (!node || !holds_numbers(*node) || node->shape().size() > 1) return std::nullopt;
  const auto numbers = node->text_attribute("encoding-type") == "null" ? std::vector<double>()
                                                                       : node->read<double>();
  return numbers.size() == 1 ? std::optional(numbers[0]) : std::nullopt;
}

/// Byte by byte: unlike a copy by the file system, it inherits no read-only permissions.
void AnnDataFile::write_h5ad(const fs::path& file, bool /*only_uns*/) const {
  std::ifstream source(path_, std::ios::binary);
  OutputFile target(file);
  std::string block(1 << 20, '\0');
  while (source.read(block.data(), std::ssize(block)).gcount() > 0) {
    check_interrupt();
    target.write(std::string_view(block).substr(0, source.gcount()));
  }
  if (!source.eof()) throw FileError(path_, "it can no longer be read; run the command again");
  target.close();
}

}  // namespace parcella
