#include "parcella/io/read.hpp"

#include <fmt/ranges.h>

#include <set>

#include "io/buffer.hpp"
#include "io/text/table_file.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/names.hpp"
#include "readers/anndata.hpp"
#include "readers/samples.hpp"

namespace parcella {
namespace {

/// With more inputs than this, only the first one's choices are printed.
constexpr std::size_t kInputsTold = 3;

void check_options(ReadOptions& options) {
  check_ranges(options_of(options));
  if (options.features == "X") options.features.clear();
  if (!options.features.empty() &&
      !matches_any(options.features, {"raw", "obsm/?*", "layers/?*", "obs/?*"})) {
    fail("`features` is '{}'; give obsm/NAME, layers/NAME, obs/COLUMN or raw", options.features);
  }
}

/// An option that a format has no use for would otherwise seem to have worked.
void warn_of_idle_options(Input& input) {
  const ReadOptions& options = input.options;
  const auto check = [&](bool is_given, const char* option, Patterns formats) {
    if (!is_given || matches_any(input.format, formats)) return;
    input.warnings.push_back(fmt::format("{} has no effect on {} input", option, input.format));
  };
  check(options.bin_size.has_value(), "`bin_size`",
        {"visium-hd", "stereo*", "transcripts", options.mask.empty() ? "tiff" : ""});
  check(options.segmented, "`segmented`", {"visium-hd-segmented"});
  check(!options.mask.empty(), "`mask`", {"tiff"});
  check(!options.channels.empty(), "`channels`", {"tiff"});
  check(!options.table.empty(), "`table`", {"zarr"});
  check(!options.feature_types.empty(), "`feature_types`", {"visium*", "xenium", "h5ad", "zarr"});
  check(!options.compartment.empty() || !options.statistic.empty(), "`compartment` or `statistic`",
        {"qupath", "inform", "halo", "mcmicro"});
  check(!options.markers.empty(), "`markers`",
        {"table*", "qupath", "inform", "halo", "mcmicro", "codex", "steinbock", "merscope", "cosmx",
         "tiff"});
  check(!options.coordinates.empty() || !options.id_column.empty(), "`coordinates` or `id_column`",
        {"anndata", "h5ad", "zarr", "table*", "qupath", "inform", "halo", "mcmicro", "codex",
         "xenium", "merscope", "cosmx", "slide-seq"});
}

/// Sets the options that the row's columns name, and returns its other columns.
std::vector<std::pair<std::string, std::string>> apply_row(const SheetRow& row,
                                                           ReadOptions& options) {
  std::vector<std::pair<std::string, std::string>> others;
  for (const auto& [name, text] : row.columns) {
    std::string* option = name == "mask"              ? &options.mask
                          : name == "channels"        ? &options.channels
                          : name == "exclude_regions" ? &options.exclude_regions
                                                      : nullptr;
    if (option == nullptr && name != "um_per_unit") {
      others.emplace_back(name, text);
    } else if (!text.empty() && option != nullptr) {
      *option = text;
    } else if (!text.empty()) {
      options.um_per_unit = parse_number(text, text.find(',') == std::string::npos ? '.' : ',');
      if (!options.um_per_unit)
        fail("um_per_unit of '{}' is '{}'; give a number", row.sample, text);
    }
  }
  return others;
}

Categorical constant(std::size_t cells, const std::string& text) {
  if (text.empty()) return {std::vector<Index>(cells, kUnassigned), {}};
  return {std::vector<Index>(cells, 0), {text}};
}

[[noreturn]] void fail_on_column(const std::string& name, const Names& columns) {
  fail("there is no column '{}'; the columns are: {}", name, list_names(columns, 20));
}

const Column& annotation(const Dataset& dataset, const std::string& name, const Input& input) {
  const Column* column = dataset.annotations.find(name);
  if (column == nullptr) fail_on_column(name, input.columns);
  return *column;
}

/// Leaves out the annotations that were read only to find the samples.
void drop_unasked_annotations(Dataset& dataset, const Names& own_columns, const Input& input) {
  if (input.options.everything) return;
  Table kept;
  for (const auto& [name, column] : dataset.annotations) {
    if (input.keeps(name) || !contains(own_columns, name)) kept.set(name, column);
  }
  dataset.annotations = std::move(kept);
}

/// The methods leave cells without values unassigned.
void empty_cells_off_tissue(Values& values, Input& input) {
  if (input.off_tissue.empty()) return;
  std::vector<float> data(values.data.begin(), values.data.end());
  const auto start = [&](std::size_t row) {
    return data.begin() + (values.is_sparse() ? values.offsets[row] : row * values.cols);
  };
  for (const Index row : input.off_tissue) std::fill(start(row), start(row + 1), 0.0F);
  values.data = std::move(data);
  input.notes.push_back(
      fmt::format("{} with in_tissue 0 count as empty", counted(input.off_tissue.size(), "spot")));
}

/// Of a section that is read alone. Among several, each one's z says where it lies.
void drop_constant_z(Matrix<double>& coordinates) {
  if (coordinates.cols() != 3) return;
  for (std::size_t row = 1; row < coordinates.rows(); ++row) {
    if (coordinates(row, 2) != coordinates(0, 2)) return;
  }
  coordinates = Matrix<double>(coordinates.view().slice_cols(0, 2));
}

/// A row of a sheet names its input's one sample, picks one of several, or prefixes them all.
void name_after_row(Dataset& dataset, const std::string& name, Input& input) {
  Names& levels = dataset.samples.levels;
  const Index picked =
      static_cast<Index>(std::find(levels.begin(), levels.end(), name) - levels.begin());
  if (levels.size() == 1) {
    levels[0] = name;
  } else if (picked < std::ssize(levels)) {
    input.notes.push_back(
        fmt::format("of the input's {} samples, the one that the sheet names", levels.size()));
    const std::vector<Index> rows = rows_by_level(dataset.samples)[picked];
    std::erase_if(input.off_tissue,
                  [&](Index row) { return dataset.samples.codes[row] != picked; });
    for (Index& row : input.off_tissue)
      row = static_cast<Index>(std::ranges::lower_bound(rows, row) - rows.begin());
    input.own_values(dataset);
    keep_cells(dataset, rows);
  } else {
    for (std::string& level : levels) level = fmt::format("{}_{}", name, level);
  }
}

void choose_features(Dataset& dataset, Input& input) {
  if (const std::string column = input.cell_type_column(); !column.empty()) {
    Categorical types = to_categorical(annotation(dataset, column, input));
    dataset.values = Values::one_hot(types.codes, types.levels.size());
    dataset.feature_names = std::move(types.levels);
    dataset.kind = ValueKind::cell_types;
  } else if (!input.options.features.empty() && !input.has_chosen_features) {
    fail("`features` {} needs an AnnData file, and this is {}; leave it out, or give obs/COLUMN",
         input.options.features, input.format);
  }
  if (dataset.values.cols == 0 && input.needs_features) {
    fail(
        "it has no features; name the columns with `markers`, or cell types with `features` "
        "obs/COLUMN, from: {}",
        list_names(input.columns, 20));
  }
  std::erase_if(dataset.passive_features, [&](const std::string& name) {
    return dataset.kind == ValueKind::cell_types || !contains(dataset.feature_names, name);
  });
  const Names before = dataset.passive_features.empty() ? Names() : dataset.feature_names;
  const Names repeated = make_distinct(dataset.feature_names);
  if (repeated.empty()) return;
  input.notes.push_back(
      fmt::format("repeated feature names get the endings -1, -2, ...: {}", list_names(repeated)));
  const Names passive = std::exchange(dataset.passive_features, {});
  for (std::size_t j = 0; j < before.size(); ++j) {
    if (contains(passive, before[j])) dataset.passive_features.push_back(dataset.feature_names[j]);
  }
}

Dataset read_source(const Source& source, Input& input) {
  const auto described = source.row ? apply_row(*source.row, input.options) : SheetRow().columns;
  check_options(input.options);
  input.omissions = source.omissions;
  Dataset dataset = source.read(input);
  warn_of_idle_options(input);
  if (dataset.cell_ids.empty()) {
    dataset.cell_ids.reserve(dataset.size());
    for (std::size_t row = 0; row < dataset.size(); ++row)
      dataset.cell_ids.push_back(std::to_string(row));
  }
  Names own_columns = input.columns;
  for (const auto& [name, text] : described) {
    std::erase(own_columns, name);
    if (const Column* own = dataset.annotations.find(name)) {
      dataset.annotations.set(unused_name(name, input.columns, "input_"), Column(*own));
    }
    input.columns.push_back(name);
    dataset.annotations.set(name, constant(dataset.size(), text));
  }
  if (input.options.um_per_unit) input.um_per_unit = input.options.um_per_unit;
  dataset.um_per_unit = input.um_per_unit;
  settle_samples(dataset, source.name, input);
  convert_to_micrometres(dataset, std::exchange(dataset.sample_units, {}));
  drop_unasked_annotations(dataset, own_columns, input);
  if (source.row) name_after_row(dataset, source.name, input);
  choose_features(dataset, input);
  empty_cells_off_tissue(dataset.values, input);
  validate(dataset);
  if (!input.options.exclude_regions.empty()) exclude_regions(dataset, input);
  if (input.options.split_cores) split_cores(dataset, input);
  input.cells = dataset.size();
  input.features = dataset.values.cols;
  return dataset;
}

/// What is known of the size of all sources together, which `admit` hears whenever it changes.
class Admission {
 public:
  Admission(const Sources& sources, const ReadOptions& options)
      : admit_(options.admit), stated_(sources.size()) {
    if (!admit_) return;
    // Rows of a sheet may share a file, and each take a part of it.
    std::set<fs::path> counted;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (!sources[i].extent || !counted.insert(sources[i].path).second) continue;
      stated_[i] = naming_file(sources[i].path, [&] { return sources[i].extent(options); });
      add(stated_[i]);
    }
    admit_(total_);
  }

  void replace(std::size_t source, const Extent& found) {
    if (!admit_) return;
    total_.cells -= stated_[source].cells;
    total_.bytes -= stated_[source].bytes;
    add(found);
    admit_(total_);
  }

 private:
  void add(const Extent& part) {
    total_ = {total_.cells + part.cells, std::max(total_.features, part.features),
              total_.bytes + part.bytes};
  }

  const std::function<void(const Extent&)>& admit_;
  std::vector<Extent> stated_;
  Extent total_;
};

bool is_all_zero(const Values& values) {
  return std::all_of(values.data.begin(), values.data.end(),
                     [](float value) { return value == 0; });
}

std::string zero_message(const Findings& input) {
  return FileError(input.path, "it holds nothing but zeros; check that the export is complete")
      .what();
}

void tell(const Inspection& read, const Sources& sources, Journal& journal) {
  Names formats;
  Names omissions;
  Names notes;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Findings& input = read.inputs[i];
    const std::string prefix = sources.size() > 1 ? sources[i].name + ": " : "";
    const bool is_told = sources.size() <= kInputsTold || i == 0;
    if (!contains(formats, input.format)) formats.push_back(input.format);
    for (const std::string& note : input.notes) {
      notes.push_back(prefix + note);
      if (is_told) journal.note(notes.back());
    }
    for (const Omission& omission : input.omissions) {
      omissions.push_back(prefix + describe(omission));
      if (is_told) journal.note(prefix + "left out " + describe(omission));
    }
    for (const std::string& warning : input.warnings) journal.warn(prefix + warning);
  }
  const Dataset& dataset = read.dataset;
  const std::size_t samples = dataset.samples.levels.size();
  journal.record("format", fmt::to_string(fmt::join(formats, ", ")),
                 fmt::format("read {} and {} in {} ({})", counted(dataset.size(), "cell"),
                             counted(dataset.values.cols, "feature"), counted(samples, "sample"),
                             list_names(formats)));
  journal.record(chosen::kCells, dataset.size());
  journal.record("n_features", dataset.values.cols);
  journal.record("n_samples", samples);
  if (dataset.um_per_unit) journal.record("um_per_unit", *dataset.um_per_unit);
  if (!notes.empty()) journal.record("reading", notes);
  if (!omissions.empty()) journal.record("left_out", omissions);
  if (!dataset.passive_features.empty()) {
    journal.record("passive_features", dataset.passive_features,
                   "nuclear and blank channels, kept but not clustered on: " +
                       list_names(dataset.passive_features));
  }
}

Dataset require_values(Inspection read) {
  if (is_all_zero(read.dataset.values)) fail("{}", zero_message(read.inputs[0]));
  return std::move(read.dataset);
}

}  // namespace

OptionTable options_of(ReadOptions& options) {
  constexpr Range kLength{0, 1e12, true};
  return in_group(
      "Reading",
      {
          {"features",
           &options.features,
           "Instead of the main matrix: obsm/NAME (an embedding), layers/NAME, raw, or obs/COLUMN "
           "(cell types)",
           {.python = "use_rep"}},
          {"sample_key",
           &options.sample_key,
           "The column that names the samples. By default it is found, or each input is one",
           {.python = "library_key"}},
          {"um_per_unit",
           &options.um_per_unit,
           "Micrometres per unit of the coordinates, where the files do not say",
           {kLength}},
          {"coordinates", &options.coordinates,
           "The columns of x, y and perhaps z, or one entry of obsm"},
          {"id_column", &options.id_column, "The column of cell ids"},
          {"markers", &options.markers, "A table's feature columns; * and ? are wildcards"},
          {"compartment", &options.compartment,
           "Of an imaging table: cell (the default), nucleus, cytoplasm or membrane"},
          {"statistic", &options.statistic,
           "Of an imaging table: mean (the default), median, max, ..."},
          {"feature_types", &options.feature_types, "Of a 10x matrix. By default Gene Expression"},
          {"table", &options.table, "The table of a SpatialData store"},
          {"bin_size",
           &options.bin_size,
           "Visium HD: 8 µm. Patches of images and transcripts: 12 µm. Stereo-seq: 50 spots",
           {kLength}},
          {"min_tissue",
           &options.min_tissue,
           "The share of a patch that must be tissue; 0 keeps all",
           {{0, 1}}},
          {"segmented", &options.segmented, "Visium HD's segmented cells, rather than its bins"},
          {"mask",
           &options.mask,
           "The image's label mask, or a folder of masks. Without it, patches are read",
           {.is_path = true}},
          {"channels",
           &options.channels,
           "A file with the names of the image's channels",
           {.is_path = true}},
          {"split_cores", &options.split_cores, "Make each core of a tissue microarray a sample"},
          {"exclude_regions",
           &options.exclude_regions,
           "A GeoJSON file; cells inside its polygons are left out",
           {.is_path = true}},
          {"regions_scale",
           &options.regions_scale,
           "The length of the regions' unit, in the unit of the coordinates",
           {kLength}},
      });
}

Inspection read_sources(const Sources& sources, const ReadOptions& options, Journal& journal,
                        bool needs_features) {
  const auto stage = journal.stage("read");
  Inspection read;
  std::vector<Dataset> parts;
  Names columns;
  Admission admission(sources, options);
  for (const Source& source : sources) {
    stage.progress(static_cast<double>(parts.size()) / static_cast<double>(sources.size()),
                   source.name);
    Input input{{.path = source.path, .format = source.format}, options, needs_features};
    parts.push_back(naming_file(source.path, [&] { return read_source(source, input); }));
    admission.replace(parts.size() - 1, extent_of(parts.back().values));
    if (sources.size() > 1 && parts.back().values.cols > 0 && is_all_zero(parts.back().values)) {
      input.warnings.push_back(zero_message(input));
    }
    for (const std::string& column : input.columns) {
      if (!contains(columns, column)) columns.push_back(column);
    }
    read.inputs.push_back(std::move(input));
  }
  join(std::move(parts), sources, read, journal);
  if (read.dataset.values.cols == 0 && (needs_features || !read.unshared_features.empty())) {
    fail(
        "the inputs share no feature; they include: {}; give inputs of one panel, or run each "
        "alone",
        list_names(read.unshared_features));
  }
  if (!options.verbatim && !sources[0].row) drop_constant_z(read.dataset.coordinates);
  for (const std::string& name : options.annotations) {
    if (name.empty() || read.dataset.annotations.find(name) != nullptr) continue;
    if (name != "sample") naming_file(sources[0].path, [&] { fail_on_column(name, columns); });
    read.dataset.annotations.set(name, read.dataset.samples);
  }
  tell(read, sources, journal);
  return read;
}

Inspection inspect_inputs(const std::vector<fs::path>& inputs, const ReadOptions& options,
                          Journal& journal) {
  Inspection read = read_sources(find_sources(inputs, options), options, journal, false);
  read.total = total_of(read.dataset.values);
  if (read.dataset.values.cols == 0) {
    journal.warn(
        "there is no matrix of features; choose an embedding or cell types with `features`, or a "
        "table's columns with `markers`");
  } else if (read.inputs.size() == 1 && is_all_zero(read.dataset.values))
    journal.warn(zero_message(read.inputs[0]));
  return read;
}

Dataset read_inputs(const std::vector<fs::path>& inputs, const ReadOptions& options,
                    Journal& journal) {
  return require_values(read_sources(find_sources(inputs, options), options, journal));
}

Dataset read_anndata(const AnnData& anndata, const ReadOptions& options, Journal& journal) {
  const auto read = [&](Input& input) { return read_anndata(anndata, input); };
  return read_sources({{"anndata", "adata", "sample", read}}, options, journal).dataset;
}

Dataset read_sample(const SheetRow& row, const ReadOptions& options, Journal& journal) {
  return require_values(read_sources(find_sources(row, options), options, journal));
}

}  // namespace parcella
