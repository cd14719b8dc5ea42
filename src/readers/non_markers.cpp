#include "parcella/readers/non_markers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "parcella/core/names.hpp"

namespace parcella {
namespace {

/// No antibody panel is wider, with the stains and blanks of all its cycles. Among genes,
/// AF131215.5 and BG are no channels.
constexpr std::size_t kWidestAntibodyPanel = 250;
/// With so many numbered stains of one kind, the panel was imaged in cycles.
constexpr std::size_t kFewestCycles = 3;

/// In small letters. Each counts, as in "DAPI (DAPI)", "Ir191_DNA1" or "cyc001_ch001:HOECHST1".
Names lower_case_words(const std::string& name) {
  Names words;
  for (std::size_t begin = 0, end = 0; begin < name.size(); begin = end + 1) {
    end = std::min(name.find_first_of(" _-.:()[]/", begin), name.size());
    if (end > begin) words.push_back(lower_case(name.substr(begin, end - begin)));
  }
  return words;
}

std::string without_number(const std::string& word) {
  return word.substr(0, word.find_last_not_of("0123456789") + 1);
}

bool has_word(const Names& words, Patterns stems) {
  return std::any_of(words.begin(), words.end(), [&](const std::string& word) {
    return matches_any(without_number(word), stems);
  });
}

struct Isotope {
  std::string element;
  int mass = 0;
};

/// "ir191", "191ir", or the cytometer's "ir191di".
std::optional<Isotope> parse_isotope(std::string word) {
  if (matches_any(word, {"*[0-9]di"})) word.resize(word.size() - 2);
  const std::size_t begin = word.find_first_of("0123456789");
  if (begin == std::string::npos) return std::nullopt;
  Isotope isotope;
  const char* end = word.data() + word.size();
  const char* rest = std::from_chars(word.data() + begin, end, isotope.mass).ptr;
  if ((begin == 0) == (rest == end)) return std::nullopt;
  isotope.element = begin == 0 ? std::string(rest, end) : word.substr(0, begin);
  return isotope;
}

struct Element {
  std::string_view symbol;
  int lightest;
  int heaviest;
};

/// What a mass spectrometer finds in the tissue, the slide, the gas or a counterstain. The masses
/// tell them from C3, CA9 and p53.
constexpr std::array<Element, 23> kBackgroundElements = {{
    {"c", 12, 13},    {"na", 23, 23},   {"mg", 24, 26},   {"al", 27, 27},   {"si", 28, 30},
    {"p", 31, 31},    {"cl", 35, 37},   {"k", 39, 41},    {"ca", 40, 44},   {"fe", 54, 57},
    {"arar", 76, 80}, {"ar", 76, 80},   {"ru", 96, 104},  {"sn", 116, 124}, {"i", 127, 127},
    {"xe", 124, 136}, {"cs", 133, 133}, {"ba", 134, 138}, {"ta", 181, 181}, {"au", 197, 197},
    {"hg", 198, 204}, {"pb", 204, 208}, {"bckg", 1, 255},
}};

bool is_background_mass(const std::string& word) {
  const auto isotope = parse_isotope(word);
  return isotope &&
         std::any_of(kBackgroundElements.begin(), kBackgroundElements.end(), [&](const Element& e) {
           return e.symbol == isotope->element && isotope->mass >= e.lightest &&
                  isotope->mass <= e.heaviest;
         });
}

/// "Na" or "Au", as MIBI names them. Capitals alone, as in "CA" or "AR", are a protein's name.
bool is_element_symbol(const std::string& name) {
  const auto is_spelled = [&](const Element& element) {
    return element.symbol == lower_case(name);
  };
  const bool has_chemical_case =
      !name.empty() && name[0] < 'a' && (name.size() == 1 || name[1] >= 'a');
  return has_chemical_case && !matches_any(name, {"ar", "cs"}) &&
         std::any_of(kBackgroundElements.begin(), kBackgroundElements.end(), is_spelled);
}

/// A dye that no gene is named like.
bool is_counterstain(const Names& words) {
  return has_word(words, {"dapi", "hoechst", "hochst", "draq", "sytox", "syto", "polyt"});
}

bool is_nuclear_stain(const std::string& name) {
  const Names words = lower_case_words(name);
  std::string untagged;
  for (const std::string& word : words) {
    if (matches_any(word, {"ir19[13]", "19[13]ir", "ir19[13]di"})) return true;
    const auto tag = parse_isotope(word);
    if (!tag || tag->mass < 89 || tag->element.size() > 2) untagged += word;
  }
  if (is_counterstain(words) || matches_any(untagged, {"hh3", "histoneh3", "histone3"}))
    return true;
  return has_word(words, {"dna", "dsdna", "iridium"}) &&
         !has_word(words, {"pk*", "pol*", "lig*", "damage", "topo*"});
}

bool is_blank(const std::string& name) {
  const Names words = lower_case_words(name);
  // "AF" is autofluorescence, unless a wavelength follows and makes it an Alexa Fluor.
  const bool is_autofluorescence =
      has_word(words, {"af"}) && !matches_any(fold(name), {"*af[3-7][0-9][0-9]*"});
  return is_autofluorescence || matches_any(name, {"a488", "a555", "a647"}) ||
         has_word(words, {"blank", "empty", "background", "bg", "control", "*autofluorescence",
                          "noodle"}) ||
         (!words.empty() && std::all_of(words.begin(), words.end(), is_background_mass));
}

/// What the other channels say of one whose name alone is ambiguous.
class Panel {
 public:
  explicit Panel(const Names& channels) {
    Names stems;
    for (const std::string& name : channels) {
      has_elements_ |= name.size() > 1 && is_element_symbol(name);
      if (is_nuclear_stain(name)) stems.push_back(without_number(fold(name)));
    }
    stains_ = stems.size();
    is_cyclic_ = std::any_of(stems.begin(), stems.end(), [&](const std::string& stem) {
      return static_cast<std::size_t>(std::count(stems.begin(), stems.end(), stem)) >=
             kFewestCycles;
    });
  }

  bool has_no_marker_in(const std::string& channel) const {
    if (matches(channel, "dna2")) return stains_ > 1;  // Alone, it is the gene.
    if (is_element_symbol(channel)) return has_elements_;
    // Dyes recur in every cycle, so one that names no antibody had none.
    if (matches_any(channel, {"af[3-7][0-9][0-9]"})) return is_cyclic_;
    return is_nuclear_stain(channel) || is_blank(channel);
  }

 private:
  std::size_t stains_ = 0;
  bool has_elements_ = false;
  bool is_cyclic_ = false;
};

}  // namespace

bool is_control(const std::string& feature) {
  return matches_any(
      feature, {"NegControl*", "NegPrb*", "NegProbe*", "Negative*", "Blank[-._]*", "antisense_*",
                "Unassigned*", "Deprecated*", "Intergenic_Region*", "GenomicControl*",
                "SystemControl*", "FalseCode*", "Isotype*", "Ms[ ._]IgG*", "Rb[ ._]IgG*",
                "Mouse[ ._]IgG[12]*", "Rat[ ._]IgG[12]*", "Rabbit[ ._]IgG"});
}

void mark_non_markers(Dataset& dataset) {
  if (dataset.kind == ValueKind::embedding || dataset.kind == ValueKind::cell_types) return;
  const Names& names = dataset.feature_names;
  const bool are_genes = dataset.kind == ValueKind::counts || names.size() > kWidestAntibodyPanel;
  const Panel panel(are_genes ? Names() : names);
  const std::vector<Index> copies = find_coordinate_copies(dataset);
  Names passive;
  for (Index j = 0; j < std::ssize(names); ++j) {
    const std::string& name = names[j];
    if (contains(dataset.passive_features, name) || is_control(name) ||
        std::binary_search(copies.begin(), copies.end(), j) ||
        (are_genes ? is_counterstain(lower_case_words(name)) : panel.has_no_marker_in(name))) {
      passive.push_back(name);
    }
  }
  if (passive.size() < names.size()) dataset.passive_features = std::move(passive);
}

}  // namespace parcella
