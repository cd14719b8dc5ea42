#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "io/text/table_file.hpp"
#include "io/tiff/imagej_labels.hpp"
#include "io/tiff/tiff_decoder.hpp"

namespace parcella {
namespace {

using Decoder = TiffPage::Decoder;

constexpr std::size_t kMostChannels = 2048;
constexpr std::size_t kMostPages = 32 * kMostChannels;

struct PageEntry {
  std::uint64_t offset;
  std::size_t samples;
  std::string name;
};

std::string text_field(const Decoder& decoder, std::uint32_t tag) {
  const char* text = decoder.field<const char*>(tag);
  return text == nullptr ? "" : text;
}

/// By its name without a namespace's prefix.
std::vector<pugi::xml_node> children(const pugi::xml_node& parent, const std::string& name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node& child : parent.children()) {
    const std::string_view own = child.name();
    if (own.substr(own.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

/// Akoya's QPTIFF describes each page in XML; others set the page's name.
std::string page_name(const Decoder& decoder) {
  const std::string description = text_field(decoder, TIFFTAG_IMAGEDESCRIPTION);
  pugi::xml_document xml;
  if (description.find("PerkinElmer-QPI") != std::string::npos &&
      xml.load_buffer(description.data(), description.size(), pugi::parse_default,
                      pugi::encoding_utf8)) {
    for (const char* tag : {"Biomarker", "Name"}) {
      if (std::string name = xml.document_element().child_value(tag); !name.empty()) return name;
    }
  }
  return text_field(decoder, TIFFTAG_PAGENAME);
}

/// The pages as large as the first. The others are a pyramid's levels, thumbnails or labels.
std::vector<PageEntry> list_pages(Decoder& decoder, bool& has_reduced_pages) {
  std::vector<PageEntry> pages;
  for (std::size_t seen = 1;; ++seen) {
    has_reduced_pages |=
        (decoder.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
    if (decoder.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH) == decoder.width &&
        decoder.field<std::uint32_t>(TIFFTAG_IMAGELENGTH) == decoder.height &&
        (pages.empty() || (decoder.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
                           (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0)) {
      pages.push_back({TIFFCurrentDirOffset(decoder.tiff),
                       decoder.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL), page_name(decoder)});
    }
    if (TIFFLastDirectory(decoder.tiff) != 0) break;
    if (seen == kMostPages)
      fail("it has more than {} pages; export one plane of each channel", kMostPages);
    if (TIFFReadDirectory(decoder.tiff) == 0) decoder.fail_to_read();
  }
  // A file that ends before the link to the next page looks whole, but for this.
  if (matches(decoder.error, "*directory*")) decoder.fail_to_read();
  return pages;
}

[[noreturn]] void fail_on_stack() {
  fail("it has several planes in z or time for each channel; export one plane, or a projection");
}

std::optional<double> ome_pixel_size(const pugi::xml_node& pixels) {
  static const std::map<std::string, double> micrometres = {{"", 1},     {"um", 1},   {"nm", 1e-3},
                                                            {"mm", 1e3}, {"cm", 1e4}, {"m", 1e6}};
  const auto unit = micrometres.find(fold(pixels.attribute("PhysicalSizeXUnit").value()));
  const double size = pixels.attribute("PhysicalSizeX").as_double();
  return unit != micrometres.end() && size > 0 ? std::optional(size * unit->second) : std::nullopt;
}

/// Puts the pages in the order of the channels, where the XML assigns each its own.
void order_pages(const pugi::xml_node& pixels, std::vector<PageEntry>& pages) {
  std::map<std::size_t, PageEntry> by_channel;
  for (const pugi::xml_node& data : children(pixels, "TiffData")) {
    const std::size_t page = data.attribute("IFD").as_uint();
    if (page < pages.size()) by_channel.emplace(data.attribute("FirstC").as_uint(), pages[page]);
  }
  if (by_channel.size() != pages.size() || by_channel.rbegin()->first + 1 != pages.size()) return;
  for (const auto& [channel, page] : by_channel) pages[channel] = page;
}

/// Whether an image after the first is a scene, and not a pyramid's level, a label or an overview.
bool is_scene(const pugi::xml_node& image, const pugi::xml_node& first, bool has_reduced_pages) {
  const auto all = children(image, "Pixels");
  if (all.empty() || matches_any(image.attribute("Name").value(),
                                 {"*label*", "*macro*", "*overview*", "*thumbnail*", "*preview*"}))
    return false;
  const pugi::xml_node& pixels = all[0];
  const auto ratio = [&](const char* size) {
    return first.attribute(size).as_double() / pixels.attribute(size).as_double();
  };
  const auto is_photograph = [](const pugi::xml_node& of) {
    const auto channels = children(of, "Channel");
    return channels.size() == 1 && channels[0].attribute("SamplesPerPixel").as_uint() == 3;
  };
  if (is_photograph(pixels) && !is_photograph(first)) return false;
  const bool is_scaled_down =
      ratio("SizeX") > 1.5 && std::abs(ratio("SizeX") / ratio("SizeY") - 1) < 0.05;
  const auto own = ome_pixel_size(pixels);
  const auto finest = ome_pixel_size(first);
  const bool is_coarser = own && finest ? *own > 1.5 * *finest : finest || has_reduced_pages;
  return !(is_scaled_down && is_coarser);
}

/// Returns the channels' names, and leaves the pages of the first image.
Names apply_ome(const pugi::xml_node& pixels, std::vector<PageEntry>& pages, TiffFile& file) {
  const std::size_t channels = pixels.attribute("SizeC").as_uint(1);
  const bool is_stack =
      pixels.attribute("SizeZ").as_uint(1) > 1 || pixels.attribute("SizeT").as_uint(1) > 1;
  file.um_per_pixel = ome_pixel_size(pixels);
  if (is_stack && channels > 1) fail_on_stack();
  if (is_stack) {
    file.may_be_stack = true;
    return {};
  }
  std::size_t kept = 0;
  std::size_t held = 0;
  while (kept < pages.size() && held < channels) held += pages[kept++].samples;
  if (held < channels || channels == 0) {
    fail(
        "it claims {} channels and holds {}; it is truncated or one file of several, so export it "
        "as a single file",
        channels, held);
  }
  pages.resize(kept);
  order_pages(pixels, pages);
  Names names;
  for (const pugi::xml_node& channel : children(pixels, "Channel"))
    names.emplace_back(channel.attribute("Name").value());
  return names.size() == held ? names : Names();
}

double imagej_number(const std::string& description, const std::string& key) {
  const std::size_t at = description.find(fmt::format("\n{}=", key));
  return at == std::string::npos ? 1
                                 : std::strtod(description.c_str() + at + key.size() + 2, nullptr);
}

std::optional<double> pixel_size_from_tags(const Decoder& decoder, const std::string& description) {
  const double per_unit = decoder.field<float>(TIFFTAG_XRESOLUTION);
  if (!(per_unit > 0)) return std::nullopt;
  if (matches_any(description,
                  {"ImageJ=*unit=micron*", "ImageJ=*unit=um*", "ImageJ=*unit=?u00B5m*"}))
    return 1 / per_unit;
  // Anything coarser is a printer's resolution that some program wrote by default.
  const bool is_metric = decoder.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER;
  return is_metric && per_unit >= 1000 ? std::optional(1e4 / per_unit) : std::nullopt;
}

/// "slice 1", "slice 2", ... or Bio-Formats' "z:1/5", which name no channel.
bool number_the_planes(const Names& labels) {
  const auto stem = [](const std::string& label) {
    return label.substr(0, label.find_last_not_of("0123456789") + 1);
  };
  const auto number = [&](const std::string& label) {
    return parse_number(label.substr(stem(label).size()), '.').value_or(0);
  };
  const auto breaks_the_count = [&](const std::string& a, const std::string& b) {
    return a != b && (stem(a) != stem(b) || number(b) != number(a) + 1);
  };
  return matches_any(labels[0], {"", "[czt]:[0-9]*"}) ||
         std::adjacent_find(labels.begin(), labels.end(), breaks_the_count) == labels.end();
}

Names apply_imagej(const std::string& description, const Names& labels,
                   const std::vector<PageEntry>& pages, TiffFile& file) {
  const double images = imagej_number(description, "images");
  const double channels = imagej_number(description, "channels");
  if (channels > 1 && images > channels) fail_on_stack();
  if (images > static_cast<double>(pages.size() * pages[0].samples)) {
    fail(
        "it claims {} images and has {} pages, as ImageJ writes stacks above 4 GB; export it as "
        "OME-TIFF",
        images, pages.size());
  }
  if (labels.size() == pages.size() && !number_the_planes(labels)) return labels;
  file.may_be_stack =
      imagej_number(description, "slices") > 1 || imagej_number(description, "frames") > 1;
  return {};
}

/// tifffile's own description: {"shape": [2, 3, 512, 512], "axes": "ZCYX"}.
void apply_shape(const std::string& description, const std::vector<PageEntry>& pages,
                 TiffFile& file) {
  const auto notes = nlohmann::json::parse(description, nullptr, false);
  if (!notes.contains("shape") || !notes["shape"].is_array()) return;
  const auto& shape = notes["shape"];
  const std::string axes = notes.contains("axes") && notes["axes"].is_string() ? notes["axes"] : "";
  std::size_t long_axes = 0;
  bool has_depth = false;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    ++long_axes;
    has_depth |= i < axes.size() && (axes[i] == 'Z' || axes[i] == 'T');
  }
  if (has_depth && long_axes > 3) fail_on_stack();
  file.may_be_stack = pages.size() > 1 && (has_depth || long_axes > 3);
}

Names apply_xml(const std::string& description, bool has_reduced_pages,
                std::vector<PageEntry>& pages, TiffFile& file) {
  pugi::xml_document xml;
  if (!xml.load_buffer(description.data(), description.size(), pugi::parse_default,
                       pugi::encoding_utf8))
    return {};
  pugi::xml_node first;
  std::size_t scenes = 0;
  for (const pugi::xml_node& image : children(xml.document_element(), "Image")) {
    const auto pixels = children(image, "Pixels");
    if (pixels.empty() || (first && !is_scene(image, first, has_reduced_pages))) continue;
    if (++scenes == 1) first = pixels[0];
  }
  if (scenes > 1) {
    fail(
        "it holds {} scenes; save each as a file of its own, as `bfconvert IN.ome.tif "
        "scene_%s.ome.tif` does, and give them all",
        scenes);
  }
  return first ? apply_ome(first, pages, file) : Names();
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& path, TiffUse use) {
  const std::shared_ptr<const int> descriptor(new int(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
                                              [](const int* held) {
                                                if (*held >= 0) close(*held);
                                                delete held;
                                              });
  if (*descriptor < 0) fail("it cannot be opened ({}); check the path", std::strerror(errno));
  if (!is_tiff(path)) fail("it is not a TIFF file; export it as one");
  const std::uint64_t size = std::filesystem::file_size(path);
  Decoder first(descriptor, size, use);
  first.prepare();
  width = first.width;
  height = first.height;
  const std::string description = text_field(first, TIFFTAG_IMAGEDESCRIPTION);
  um_per_pixel = pixel_size_from_tags(first, description);
  const Names labels = imagej_labels(first.tiff);
  bool has_reduced_pages = false;
  std::vector<PageEntry> entries = list_pages(first, has_reduced_pages);
  Names described;
  try {
    if (description.starts_with("ImageJ=")) {
      described = apply_imagej(description, labels, entries, *this);
    } else if (description.starts_with('{')) {
      apply_shape(description, entries, *this);
    } else {
      described = apply_xml(description, has_reduced_pages, entries, *this);
    }
  } catch (const InputError&) {
    if (use != TiffUse::display) throw;
    entries.resize(1);
  }
  for (const PageEntry& entry : entries) {
    if (channels.size() + entry.samples > kMostChannels)
      fail("it has more than {} channels; export fewer", kMostChannels);
    auto decoder = std::make_unique<Decoder>(descriptor, size, use);
    if (TIFFSetSubDirectory(decoder->tiff, entry.offset) == 0) decoder->fail_to_read();
    pages.emplace_back(std::move(decoder));
    channels.resize(channels.size() + pages.back().samples(), entry.samples == 1 ? entry.name : "");
  }
  for (std::size_t j = 0; j < channels.size(); ++j) {
    if (j < described.size() && !described[j].empty()) channels[j] = described[j];
    if (!is_utf8(channels[j])) channels[j].clear();
  }
  may_be_stack &= number_the_planes(channels);
}

bool is_tiff(const std::filesystem::path& path) {
  using namespace std::string_view_literals;
  const auto starts_with = [&](std::string_view bytes) { return starts_with_bytes(path, bytes); };
  return starts_with("II*\0"sv) || starts_with("II+\0"sv) || starts_with("MM\0*"sv) ||
         starts_with("MM\0+"sv);
}

}  // namespace parcella
