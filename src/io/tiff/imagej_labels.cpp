#include "io/tiff/imagej_labels.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <span>

#include "io/files.hpp"

namespace parcella {
namespace {

// The first tag has the lengths of the parts of the second. Its first part is a header: a magic
// number, and then the type of each run of parts and their count. All are in the file's byte order.
constexpr std::uint32_t kLengthsTag = 50838;
constexpr std::uint32_t kPartsTag = 50839;
constexpr std::uint32_t kMagic = 0x494A494A;   // "IJIJ"
constexpr std::uint32_t kLabels = 0x6C61626C;  // "labl"

template <class T>
std::span<const T> private_tag(TIFF* tiff, std::uint32_t tag, TIFFDataType type) {
  const TIFFField* field = TIFFFindField(tiff, tag, type);
  std::uint32_t count = 0;
  const T* values = nullptr;
  if (field == nullptr || TIFFFieldReadCount(field) != TIFF_VARIABLE2 ||
      TIFFGetField(tiff, tag, &count, &values) == 0 || values == nullptr)
    return {};
  return {values, count};
}

std::uint32_t to_number(std::span<const std::uint8_t> bytes, bool is_big_endian) {
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    number = number << 8 | bytes[is_big_endian ? i : bytes.size() - 1 - i];
  return number;
}

/// A label is UTF-16. Its first line is most often the name of the file that the plane came from.
std::string to_label(std::span<const std::uint8_t> bytes, bool is_big_endian) {
  std::u16string units;
  for (; bytes.size() >= 2; bytes = bytes.subspan(2))
    units += static_cast<char16_t>(to_number(bytes.first(2), is_big_endian));
  std::string label = boost::locale::conv::utf_to_utf<char>(units.substr(0, units.find(u'\n')));
  return matches_any(label, {"*.tif", "*.tiff"}) ? stem_of(label) : label;
}

}  // namespace

Names imagej_labels(TIFF* tiff) {
  const auto lengths = private_tag<std::uint32_t>(tiff, kLengthsTag, TIFF_LONG);
  auto bytes = private_tag<std::uint8_t>(tiff, kPartsTag, TIFF_BYTE);
  const bool is_big_endian = TIFFIsBigEndian(tiff) != 0;
  if (lengths.empty() || lengths[0] < 4 || lengths[0] > bytes.size() ||
      to_number(bytes.first(4), is_big_endian) != kMagic)
    return {};
  auto header = bytes.first(lengths[0]).subspan(4);
  bytes = bytes.subspan(lengths[0]);
  Names labels;
  for (std::size_t part = 1; header.size() >= 8; header = header.subspan(8)) {
    const bool are_labels = to_number(header.first(4), is_big_endian) == kLabels;
    for (auto left = to_number(header.subspan(4, 4), is_big_endian); left > 0; --left, ++part) {
      if (part >= lengths.size() || lengths[part] > bytes.size()) return {};
      if (are_labels) labels.push_back(to_label(bytes.first(lengths[part]), is_big_endian));
      bytes = bytes.subspan(lengths[part]);
    }
  }
  return labels;
}

}  // namespace parcella
