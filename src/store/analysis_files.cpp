#include "parcella/store/analysis_files.hpp"

#include <cctype>
#include <set>

#include "io/files.hpp"
#include "io/text/csv_text.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/names.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/store/shape_formats.hpp"
#include "store/summary_files.hpp"

namespace parcella {
namespace {

/// Names that stay inside their folder and apart from each other, even where case is ignored.
Names file_stems(Names names) {
  constexpr std::size_t kLongest = 160;
  std::set<std::string> taken;
  for (std::string& name : names) {
    std::size_t size = std::min(name.size(), kLongest);
    while (size > 0 && size < name.size() && (name[size] & 0xC0) == 0x80) --size;  // Whole letters.
    name.resize(size);
    const auto is_unsafe = [](unsigned char c) {
      return c < 0x80 && std::isalnum(c) == 0 && c != '-' && c != '.';
    };
    std::replace_if(name.begin(), name.end(), is_unsafe, '_');
    if (name.empty() || name[0] == '.' || name[0] == '-') name = fmt::format("_{}", name);
    const std::string plain = name;
    for (int copy = 2; !taken.insert(lower_case(name)).second; ++copy) {
      name = fmt::format("{}_{}", plain, copy);
    }
  }
  return names;
}

}  // namespace

AnalysisFiles::AnalysisFiles(const fs::path& result, const std::string& labels,
                             const Journal& journal)
    : lock_(result, journal),
      folder_(labels.empty() ? result
                             : result / fmt::format("labels_{}", file_stems({labels})[0])) {}

void AnalysisFiles::add_file(const std::string& file, std::string_view bytes) {
  write_file(files_.emplace_front(folder_ / file).path(), bytes);
}

void AnalysisFiles::add_table(const std::string& file, const Table& table) {
  write_csv(files_.emplace_front(folder_ / file).path(), table);
}

void AnalysisFiles::add_cell_table(const std::string& file, const Dataset& dataset,
                                   const Table& columns) {
  CsvColumns all = {{"sample", &dataset.samples}, {"cell_id", &dataset.cell_ids}};
  add_columns(columns, all);
  write_csv(files_.emplace_front(folder_ / file).path(), all, dataset.size());
}

const fs::path& AnalysisFiles::stage_folder(const std::string& name) {
  return folders_.emplace_front(folder_ / name).path();
}

void AnalysisFiles::add_summaries(const Summaries& summaries) {
  for_each_summary(summaries,
                   [&](const char* file, const Table& table) { add_table(file, table); });
}

void AnalysisFiles::add_comparison(const Comparison& comparison) {
  add_table(kComparisonFile, comparison.tests);
  add_table(kComparisonValuesFile, comparison.values);
}

void AnalysisFiles::add_outlines(const Dataset& dataset, const Categorical& domains,
                                 const Shapes& shapes, std::optional<double> scale,
                                 const Names& colors) {
  const auto has_outline = [](const Instance& instance) { return !instance.outline.empty(); };
  if (std::none_of(shapes.instances.begin(), shapes.instances.end(), has_outline)) return;
  const fs::path& folder = stage_folder("outlines");
  const Names stems = file_stems(dataset.samples.levels);
  parallel_for(stems.size(), [&](std::size_t sample) {
    const std::string text =
        to_geojson(shapes, domains.levels, static_cast<Index>(sample), scale, colors);
    if (!text.empty()) write_file(folder / (stems[sample] + ".geojson"), text);
  });
}

void AnalysisFiles::add_cell_groups(const Dataset& dataset, const Categorical& domains) {
  const fs::path& folder = stage_folder("cell_groups");
  const Names stems = file_stems(dataset.samples.levels);
  auto samples = rows_by_level(dataset.samples);
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    std::erase_if(samples[sample], [&](Index cell) { return domains.codes[cell] < 0; });
    const Names ids = take(dataset.cell_ids, samples[sample]);
    const Categorical groups = take(domains, samples[sample]);
    write_csv(folder / (stems[sample] + ".xenium.csv"), {{"cell_id", &ids}, {"group", &groups}},
              ids.size());
    write_csv(folder / (stems[sample] + ".loupe.csv"), {{"Barcode", &ids}, {"domain", &groups}},
              ids.size());
  }
}

void AnalysisFiles::add_meshes(const Meshes& meshes) {
  if (meshes.meshes.empty()) return;
  const fs::path& folder = stage_folder("meshes");
  Names files;
  for (const Mesh& mesh : meshes.meshes) files.push_back(mesh.sample + "_" + mesh.domain);
  files = file_stems(std::move(files));
  for (std::size_t at = 0; at < files.size(); ++at) {
    write_file(folder / (files[at] + ".ply"), to_ply(meshes.meshes[at]));
    files[at] = fmt::format("meshes/{}.ply", files[at]);
  }
  Table table = meshes.volumes;
  table.set("file", std::move(files));
  add_table("meshes.csv", table);
}

Names AnalysisFiles::commit() {
  Names names;
  const auto commit_all = [&](auto& outputs) {
    for (auto& output : outputs) {
      output.commit();
      names.push_back(output.target().filename().string());
    }
  };
  commit_all(files_);
  commit_all(folders_);
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace parcella
