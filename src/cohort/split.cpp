#include "cohort/split.hpp"

#include "io/anndata/anndata_file.hpp"
#include "io/anndata/anndata_writer.hpp"
#include "io/text/table_file.hpp"
#include "parcella/readers/inspect.hpp"

namespace parcella {
namespace {

using hdf5::Node;

/// A column with more levels, such as barcodes, is text: each part would otherwise list them all.
constexpr std::size_t kMostLevels = 1000;

/// Rows that are read together, and the samples whose cells they are.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::vector<Index> samples;
};

bool is_compressed(const Node& element, std::string_view form) {
  return element.text_attribute("encoding-type").starts_with(form);
}

bool is_array(const Node& element) {
  const hdf5::Holds holds = element.holds();
  return (holds == hdf5::Holds::reals || holds == hdf5::Holds::integers ||
          holds == hdf5::Holds::booleans) &&
         element.shape().size() == 2;
}

template <class T>
Matrix<T> read_array(const Node& element, const Stretch& stretch) {
  Matrix<T> matrix(stretch.end - stretch.begin, element.matrix_shape().second);
  element.read_into(matrix.flat(), stretch.begin);
  return matrix;
}

class Splitter {
 public:
  Splitter(const fs::path& input, const ReadOptions& options) : file_(input, options) {
    const Node obs = file_.root().at("obs");
    const Names columns = AnnDataFile::column_names(obs);
    key_ = options.sample_key.empty() ? file_.note_text("sample_key") : options.sample_key;
    if (options.sample_key.empty() && !contains(columns, key_)) key_ = "sample";
    if (!obs.is_group() || !contains(columns, key_)) return;
    samples_ = to_categorical(file_.column(obs, key_).value_or(Names()));
  }

  const Names& samples() const { return samples_.levels; }

  void write(const std::map<std::string, fs::path>& parts, const Journal::Stage& stage) {
    find_elements();
    const auto cells = rows_by_level(samples_);
    const std::vector<Stretch> stretches = find_stretches(cells);
    noted_ratio_ = find_noted_ratio(stretches);
    const auto is_wanted = [&](Index sample) { return parts.contains(samples()[sample]); };
    for (const Stretch& stretch : stretches) {
      if (std::none_of(stretch.samples.begin(), stretch.samples.end(), is_wanted)) continue;
      stage.progress(static_cast<double>(stretch.begin) / static_cast<double>(samples_.size()));
      for (auto& [path, values] : values_) values = read_values(file_.root().at(path), stretch);
      for (auto& [path, array] : arrays_)
        array = read_array<double>(file_.root().at(path), stretch);
      for (const Index sample : stretch.samples) {
        if (!is_wanted(sample)) continue;
        const fs::path& part = parts.at(samples()[sample]);
        naming_file(part, [&] {
          Node root = Node::create(part);
          write_part(root, samples()[sample], cells[sample], stretch);
          root.close();
        });
      }
    }
  }

 private:
  struct Frame {
    Names index;
    Table table;
  };

  Frame read_frame(const Node& node) const {
    Frame frame{AnnDataFile::index(node)};
    for (const std::string& name : AnnDataFile::column_names(node)) {
      auto column = file_.column(node, name);
      if (!column) continue;
      const auto* levels = std::get_if<Categorical>(&*column);
      if (levels != nullptr && (levels->levels.size() > kMostLevels || name == key_)) {
        Names texts(levels->size());
        for (std::size_t row = 0; row < texts.size(); ++row) texts[row] = levels->text(row);
        column = std::move(texts);
      }
      frame.table.set(name, std::move(*column));
    }
    return frame;
  }

  void find_elements() {
    Names paths = {"obs", "X", "raw/X"};
    for (const std::string slot : {"layers", "obsm"}) {
      for (const std::string& name : file_.members(slot))
        paths.push_back(fmt::format("{}/{}", slot, name));
    }
    for (const std::string& path : paths) {
      const auto element = file_.root().find(path);
      if (!element) continue;
      if (path == "obs" || element->text_attribute("encoding-type") == "dataframe") {
        const Frame& frame = cell_frames_[path] = read_frame(*element);
        if (frame.index.size() != samples_.size() ||
            (!frame.table.empty() && frame.table.rows() != samples_.size())) {
          fail("'{}' does not have a row per cell; export the file again", path);
        }
      } else if (is_array(*element) && path.starts_with("obsm/")) {
        arrays_[path];
      } else if (is_array(*element) || is_compressed(*element, "cs")) {
        values_[path];
      }
    }
    for (const char* path : {"var", "raw/var"}) {
      if (const auto element = file_.root().find(path))
        feature_frames_[path] = read_frame(*element);
    }
  }

  /// As short as they can be while no sample has cells in two.
  std::vector<Stretch> find_stretches(const std::vector<std::vector<Index>>& cells) const {
    auto order = first_indices(cells.size());
    std::sort(order.begin(), order.end(),
              [&](Index a, Index b) { return cells[a][0] < cells[b][0]; });
    const bool is_by_column = std::any_of(values_.begin(), values_.end(), [&](const auto& entry) {
      return is_compressed(file_.root().at(entry.first), "csc");
    });
    if (is_by_column) return {{0, samples_.size(), order}};
    std::vector<Stretch> stretches;
    for (const Index sample : order) {
      const std::size_t first = cells[sample].front();
      if (stretches.empty() || first >= stretches.back().end) stretches.push_back({first});
      stretches.back().end = std::max<std::size_t>(stretches.back().end, cells[sample].back() + 1);
      stretches.back().samples.push_back(sample);
    }
    return stretches;
  }

  Values read_values(const Node& element, const Stretch& stretch) const {
    const std::size_t rows = stretch.end - stretch.begin;
    if (rows == samples_.size()) return file_.values(element, rows);
    if (!element.is_group()) return Values::dense(read_array<float>(element, stretch));
    std::vector<std::int64_t> offsets(rows + 1);
    element.at("indptr").read_into(std::span(offsets), stretch.begin);
    const std::int64_t first = offsets.front();
    const auto shape = element.number_attributes("shape");
    const auto stored = static_cast<std::int64_t>(element.at("data").shape().at(0));
    if (shape.size() != 2 || first < 0 || offsets.back() > stored ||
        !std::is_sorted(offsets.begin(), offsets.end())) {
      fail("'{}' is no valid sparse matrix; export the file again", element.path());
    }
    for (std::int64_t& offset : offsets) offset -= first;
    std::vector<Index> columns(offsets.back());
    std::vector<float> data(columns.size());
    element.at("indices").read_into(std::span(columns), first);
    element.at("data").read_into(std::span(data), first);
    return Values::sparse(static_cast<std::size_t>(shape[1]), std::move(offsets),
                          std::move(columns), std::move(data));
  }

  /// The note of what the values are holds while it has their total. Each part's is made to be as
  /// far off as the input's.
  std::optional<double> find_noted_ratio(const std::vector<Stretch>& stretches) const {
    const auto noted = file_.note_number("values/total");
    if (!noted || !values_.contains("X")) return std::nullopt;
    double total = 0;
    for (const Stretch& stretch : stretches)
      total += total_of(read_values(file_.root().at("X"), stretch));
    return *noted / total;
  }

  void write_part(const Node& root, const std::string& sample, const std::vector<Index>& cells,
                  const Stretch& stretch) const {
    const auto parent = [&](const fs::path& path) {
      return path.has_parent_path() ? anndata::dictionary(root, path.parent_path()) : root;
    };
    const auto name = [](const fs::path& path) { return path.filename().string(); };
    std::vector<Index> rows = cells;
    for (Index& row : rows) row -= static_cast<Index>(stretch.begin);
    for (const auto& [path, frame] : cell_frames_) {
      Table table = take_rows(frame.table, cells);
      if (path == "obs") table.set(key_, to_categorical(table.at(key_)));
      anndata::write_frame(parent(path), name(path), take(frame.index, cells), table);
    }
    for (const auto& [path, frame] : feature_frames_)
      anndata::write_frame(parent(path), name(path), frame.index, frame.table);
    for (const auto& [path, array] : arrays_)
      anndata::write_matrix(parent(path), name(path), take_rows(array, rows));
    for (const auto& [path, values] : values_)
      anndata::write_values(parent(path), name(path), take_rows(values, rows));
    copy_uns(anndata::dictionary(root, "uns"), sample);
    if (!noted_ratio_) return;
    const Node note = root.at("uns/parcella/values");
    note.remove("total");
    anndata::write_value(note, "total", *noted_ratio_ * total_of(take_rows(values_.at("X"), rows)));
  }

  /// Without the images of the other samples.
  void copy_uns(const Node& uns, const std::string& sample) const {
    for (const std::string& name : file_.members("uns")) {
      const Node entry = file_.root().at("uns").at(name);
      if (name == "spatial" && entry.is_group() && contains(entry.names(), sample)) {
        anndata::dictionary(uns, name).copy(entry.at(sample), sample);
      } else {
        uns.copy(entry, name);
      }
    }
  }

  AnnDataFile file_;
  std::string key_;
  Categorical samples_;
  std::optional<double> noted_ratio_;
  // By their paths in the file. The frames are whole, and the others hold the present stretch.
  std::map<std::string, Frame> cell_frames_;
  std::map<std::string, Frame> feature_frames_;
  std::map<std::string, Values> values_;
  std::map<std::string, Matrix<double>> arrays_;  ///< Coordinates need their precision.
};

}  // namespace

Names split_anndata(const fs::path& input, const ReadOptions& options,
                    const std::map<std::string, fs::path>& parts, Journal& journal) {
  Splitter splitter(input, options);
  if (splitter.samples().size() > 1) splitter.write(parts, journal.stage("split input"));
  return splitter.samples();
}

}  // namespace parcella
