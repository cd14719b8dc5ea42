#include "parcella/store/reference_file.hpp"

#include <zlib.h>

#include <cmath>
#include <ranges>
#include <set>

#include "io/hdf5/hdf5.hpp"
#include "parcella/core/choice.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/version.hpp"
#include "store/changed_results.hpp"

namespace parcella {
namespace {

using hdf5::Node;

constexpr const char* kFormat = "parcella-reference";
/// Format 2 adds the classifier. A file without one is written as format 1, which more can read.
constexpr int kFormatVersion = 2;

/// Writes or reads one element after another, and keeps a CRC-32 of their values. One list of the
/// elements then serves both directions.
class Archive {
 public:
  Archive(Node root, bool is_writing) : root_(std::move(root)), is_writing_(is_writing) {}

  bool is_writing() const { return is_writing_; }
  const Node& root() const { return root_; }
  double checksum() const { return static_cast<double>(checksum_); }

  void group(const std::string& name) const {
    if (is_writing_) root_.add_group(name);
  }
  template <class T>
  void operator()(const std::string& name, std::vector<T>& values) {
    if (is_writing_) root_.write(name, values);
    if constexpr (std::is_same_v<T, std::string>) {
      if (!is_writing_) values = root_.at(name).read_texts();
      for (const std::string& text : values) add(std::span(text.c_str(), text.size() + 1));
    } else {
      if (!is_writing_) values = root_.at(name).read<T>();
      add(std::span<const T>(values));
    }
  }
  void operator()(const std::string& name, Matrix<float>& matrix) {
    if (is_writing_) root_.write(name, matrix);
    if (!is_writing_) matrix = root_.at(name).read_matrix<float>();
    add(std::as_const(matrix).flat());
  }
  template <class T>
  void scalar(const std::string& name, T& value) {
    std::vector<T> one{value};
    (*this)(name, one);
    if (one.size() != 1) fail("{} has {} values instead of one", name, one.size());
    value = one[0];
  }

 private:
  template <class T>
  void add(std::span<const T> values) {
    if (values.empty()) return;  // zlib takes a null pointer as the order to start again.
    checksum_ =
        crc32_z(checksum_, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes());
  }

  Node root_;
  bool is_writing_;
  uLong checksum_ = 0;
};

void transfer(Archive& archive, const std::string& name, FeatureModel& model) {
  archive.group(name);
  std::string kind = name_of(model.kind);
  archive.scalar(name + "/kind", kind);
  model.kind = parse_choice<ValueKind>(kind, "the kind of values");
  archive(name + "/names", model.names);
  archive(name + "/levels", model.levels);
  archive(name + "/cofactors", model.cofactors);
  archive(name + "/centers", model.centers);
  archive(name + "/weights", model.weights);
  archive(name + "/loadings", model.loadings);
  if (archive.is_writing() ? model.aliases.empty() : !archive.root().has(name + "/aliases")) return;
  archive(name + "/aliases", model.aliases);
  if (model.aliases.size() != model.names.size()) fail("{}/aliases has another length", name);
}

void transfer(Archive& archive, const std::string& name, LabeledRows& set) {
  archive.group(name);
  archive(name + "/rows", set.rows);
  archive(name + "/domains", set.domains);
}

void transfer(Archive& archive, const std::string& name, Classifier& classifier) {
  archive.group(name);
  archive(name + "/domains", classifier.domains);
  archive(name + "/means", classifier.means);
  archive(name + "/centers", classifier.centers);
  archive(name + "/weights", classifier.weights);
  archive.scalar(name + "/rounds", classifier.rounds);
  archive(name + "/coefficients", classifier.coefficients);
  archive.scalar(name + "/misfit", classifier.misfit);
}

template <class T, class Transfer>
void transfer_map(Archive& archive, const std::string& name, std::map<std::string, T>& map,
                  Transfer transfer_one) {
  archive.group(name);
  if (!archive.is_writing()) {
    for (const std::string& key : archive.root().at(name).names()) map[key];
  }
  for (auto& [key, value] : map) transfer_one(fmt::format("{}/{}", name, key), value);
}

void transfer(Archive& archive, Reference& reference) {
  archive("domains", reference.domains);
  archive("cells", reference.cells);
  transfer(archive, "features", reference.model);
  archive("patterns", reference.patterns);
  archive("profiles", reference.profiles);
  transfer(archive, "exemplars", reference.exemplars);
  transfer(archive, "pseudo_nodes", reference.pseudo_nodes);
  archive.scalar("batch_spread", reference.batch_spread);
  if (!archive.is_writing() && archive.root().has("classifier")) reference.classifier.emplace();
  if (reference.classifier) transfer(archive, "classifier", *reference.classifier);
  if (!archive.is_writing() && archive.root().has("encoder")) reference.encoder.emplace();
  if (!reference.encoder) return;
  archive.group("encoder");
  transfer(archive, "encoder/features", reference.encoder_input);
  transfer_map(archive, "encoder/matrices", reference.encoder->matrices,
               [&](const std::string& name, Matrix<float>& matrix) { archive(name, matrix); });
  transfer_map(archive, "encoder/settings", reference.encoder->settings,
               [&](const std::string& name, double& value) { archive.scalar(name, value); });
}

void transfer(Archive& archive, Extension& extension) {
  archive("labels", extension.labels);
  archive("confidence", extension.confidence);
  archive("embedding", extension.embedding);
  archive.group("discoveries");
  if (!archive.is_writing())
    extension.discoveries.resize(archive.root().at("discoveries").names().size());
  for (std::size_t i = 0; i < extension.discoveries.size(); ++i) {
    const std::string name = fmt::format("discoveries/{}", i);
    Discovery& discovery = extension.discoveries[i];
    archive.group(name);
    archive.scalar(name + "/sample", discovery.sample);
    archive.scalar(name + "/cells", discovery.cells);
    archive(name + "/profile", discovery.profile);
    archive(name + "/residual", discovery.residual);
    archive(name + "/exemplars", discovery.exemplars);
    archive(name + "/along", discovery.along);
    archive(name + "/background", discovery.background);
  }
}

/// With a checksum of their own, so that releases which know no colours still read the file.
void transfer_colors(const Node& root, std::map<std::string, std::string>& colors,
                     bool is_writing) {
  if (is_writing ? colors.empty() : !root.has("colors")) return;
  std::vector<std::string> domains;
  std::vector<std::string> codes;
  for (const auto& [domain, code] : colors) {
    domains.push_back(domain);
    codes.push_back(code);
  }
  Archive archive(root, is_writing);
  archive.group("colors");
  archive("colors/domains", domains);
  archive("colors/codes", codes);
  if (is_writing) root.set_attribute("colors_checksum", archive.checksum());
  if (root.number_attribute("colors_checksum") != archive.checksum()) fail("its colours are wrong");
  for (const auto& [domain, code] : std::views::zip(domains, codes)) colors[domain] = code;
}

bool is_consistent(const FeatureModel& model) {
  const std::size_t features = model.names.size();
  const bool has_cofactors = model.kind == ValueKind::intensities;
  const bool has_levels = has_cofactors || model.kind == ValueKind::counts;
  return model.kind != ValueKind::automatic && !model.loadings.empty() &&
         model.loadings.rows() == features && model.centers.size() == features &&
         model.weights.size() == features && (!has_levels || model.levels.size() == features) &&
         (!has_cofactors || model.cofactors.size() == features);
}

bool is_consistent(const LabeledRows& set, std::size_t width, std::size_t domains) {
  const std::set<Index> used(set.domains.begin(), set.domains.end());
  return set.rows.cols() == width && set.rows.rows() == set.domains.size() && !used.empty() &&
         used.size() == domains && *used.begin() == 0 && *used.rbegin() + std::size_t{1} == domains;
}

bool is_consistent(const Classifier& classifier, std::size_t components, std::size_t domains) {
  const std::size_t classes = classifier.domains.size();
  const std::size_t width = classifier.means.cols();
  const auto is_domain = [&](Index d) { return d >= kUnassigned && std::cmp_less(d, domains); };
  return classes > 0 && std::ranges::all_of(classifier.domains, is_domain) &&
         classifier.means.rows() == classes && width > 0 && width <= components &&
         classifier.centers.size() == width && classifier.weights.size() == width &&
         classifier.coefficients.rows() == Classifier::kViews * width + 1 &&
         classifier.coefficients.cols() == classes && classifier.rounds > 0;
}

/// The checksum covers the values, and this their shapes.
bool is_consistent(const Reference& reference) {
  const std::size_t domains = reference.domains.size();
  const Matrix<float>& loadings = reference.model.loadings;
  if (reference.classifier && !is_consistent(*reference.classifier, loadings.cols(), domains)) {
    return false;
  }
  return is_consistent(reference.model) && reference.cells.size() == domains &&
         reference.patterns.rows() == loadings.rows() &&
         reference.patterns.cols() == loadings.cols() && reference.profiles.rows() == domains &&
         reference.profiles.cols() == loadings.rows() &&
         is_consistent(reference.exemplars, 3 * loadings.cols(), domains) &&
         is_consistent(reference.pseudo_nodes, loadings.cols(), domains) &&
         (!reference.encoder || is_consistent(reference.encoder_input));
}

template <class Content>
void write_archive(const std::filesystem::path& file, const std::string& format, Content content) {
  Node root = Node::create(file);
  {
    Archive archive(root, true);
    transfer(archive, content);
    root.set_attribute("checksum", archive.checksum());
  }
  if constexpr (std::is_same_v<Content, Reference>) transfer_colors(root, content.colors, true);
  root.set_attribute("format", format);
  root.set_attribute("format_version",
                     std::vector<std::int64_t>{root.has("classifier") ? kFormatVersion : 1});
  root.set_attribute("parcella_version", std::string(version()));
  root.close();
}

template <class Content>
Content read_archive(const Node& root) {
  Content content;
  Archive archive(root, false);
  transfer(archive, content);
  if (root.number_attribute("checksum") != archive.checksum()) fail("its checksum is wrong");
  return content;
}

template <class Read>
auto blaming_damage(const std::filesystem::path& file, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    fail("{}: the reference is damaged ({}); copy or make it again", file.string(), error.what());
  }
}

}  // namespace

void write_reference(const std::filesystem::path& file, const Reference& reference) {
  write_archive(file, kFormat, reference);
}

Reference read_reference(const std::filesystem::path& given) {
  const auto file = std::filesystem::is_directory(given) ? given / kReferenceFile : given;
  if (!std::filesystem::exists(file))
    throw FileError(file, "there is no such reference; check the path",
                    std::errc::no_such_file_or_directory);
  if (file != given && has_changed_labels(given)) {
    fail(
        "{0}: its cells were relabelled or reordered after its reference was written; make a new "
        "one with `parcella reference {0} -o FILE`",
        given.string());
  }
  const auto refuse = [&] {
    fail(
        "{}: this is no Parcella reference; use the {} of a result folder, or make one with "
        "`parcella reference`",
        file.string(), kReferenceFile);
  };
  if (!hdf5::is_hdf5(file)) refuse();
  const Node root = blaming_damage(file, [&] { return Node::open(file); });
  if (root.text_attribute("format") != kFormat) refuse();
  if (const double found = root.number_attribute("format_version").value_or(0);
      found > kFormatVersion) {
    fail(
        "{}: the reference has format {}, which is newer than this Parcella's {}; upgrade Parcella",
        file.string(), found, kFormatVersion);
  }
  return blaming_damage(file, [&] {
    auto reference = read_archive<Reference>(root);
    if (!is_consistent(reference)) fail("its parts do not fit together");
    transfer_colors(root, reference.colors, false);
    return reference;
  });
}

void write_extension(const std::filesystem::path& file, const Extension& extension) {
  write_archive(file, "parcella-extension", extension);
}

Extension read_extension(const std::filesystem::path& file) {
  return read_archive<Extension>(Node::open(file));
}

}  // namespace parcella
