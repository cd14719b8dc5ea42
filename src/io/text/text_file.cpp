#include "io/text/text_file.hpp"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "parcella/core/error.hpp"
#include "parcella/core/pipeline.hpp"

namespace parcella {
namespace {

constexpr std::size_t kBlockBytes = 1 << 20;

using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

Converter converter_from(const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail("this system cannot decode {}; save the file as UTF-8", encoding);
  }
  return {converter, iconv_close};
}

/// Appends the whole characters of `bytes` to `text`, and leaves the rest. False if one is invalid.
bool decode(const Converter& converter, std::string& bytes, std::string& text) {
  char* from = bytes.data();
  std::size_t left = bytes.size();
  std::size_t room = 2 * left;
  text.resize(text.size() + room);
  char* to = text.data() + text.size() - room;
  const bool is_valid = iconv(converter.get(), &from, &left, &to, &room) == 0 || errno == EINVAL;
  text.resize(text.size() - room);
  bytes.erase(0, bytes.size() - left);
  return is_valid;
}

/// The length of the whole records that `text` starts with.
std::size_t whole_records(std::string_view text, char separator, char newline) {
  constexpr std::size_t kNone = std::string_view::npos;
  std::size_t end = 0;
  for (std::size_t at = 0;;) {
    const std::size_t quote = separator == 0 ? kNone : text.find('"', at);
    const std::size_t last = text.substr(at, quote - at).rfind(newline);
    if (last != kNone) end = at + last + 1;
    if (quote == kNone) return end;
    at = quote + 1;
    std::size_t start = quote;
    while (start > 0 && text[start - 1] == ' ') --start;
    const char before = start == 0 ? newline : text[start - 1];
    if (before != separator && before != newline && (separator != ' ' || start == quote)) continue;
    for (at = text.find('"', at); at != kNone && text.substr(at + 1).starts_with('"');) {
      at = text.find('"', at + 2);
    }
    if (at == kNone) return end;
    ++at;
  }
}

}  // namespace

std::size_t TextBlock::line_of(const char* position) const {
  std::size_t line = first_line;
  // Counting in a byte lets the compiler compare a vector at a time.
  for (const char* at = text.data(); at < position;) {
    const char* stop = at + std::min<std::ptrdiff_t>(position - at, 240);
    unsigned char count = 0;
    for (; at < stop; ++at) count += *at == newline ? 1 : 0;
    line += count;
  }
  return line;
}

struct TextFile::Stream {
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file{nullptr, gzclose};
  Converter utf16{nullptr, iconv_close};
  std::string undecoded;
};

TextFile::TextFile(const std::filesystem::path& path) : stream_(std::make_unique<Stream>()) {
  stream_->file.reset(gzopen(path.c_str(), "rbe"));
  if (!stream_->file) fail("it cannot be opened ({}); check the path", std::strerror(errno));
  gzbuffer(stream_->file.get(), 1 << 16);
  read_more(1 << 12);
  if (pending_.starts_with("\xFF\xFE") || pending_.starts_with("\xFE\xFF")) {
    stream_->utf16 = converter_from("UTF-16");
    stream_->undecoded = std::exchange(pending_, {});
    read_more(1 << 12);
  }
  if (pending_.starts_with("\xEF\xBB\xBF")) pending_.erase(0, 3);
  if (pending_.starts_with("PK\3\4")) {
    fail("it is an Excel workbook or a ZIP archive; unpack it, or save the sheet as CSV");
  }
  if (pending_.find('\0') != std::string::npos) {
    fail(
        "it is in no format that Parcella reads, nor text in UTF-8 or in UTF-16 with a byte-order "
        "mark; save a table as \"CSV UTF-8\"");
  }
}

TextFile::~TextFile() = default;

void TextFile::read_more(std::size_t bytes) {
  std::string& target = stream_->utf16 ? stream_->undecoded : pending_;
  const std::size_t before = target.size();
  target.resize(before + bytes);
  const int count = gzread(stream_->file.get(), target.data() + before, bytes);
  int status = Z_OK;
  gzerror(stream_->file.get(), &status);
  if (status == Z_ERRNO) fail("it cannot be read ({}); check the path", std::strerror(errno));
  if (status != Z_OK) fail("the gzipped data is truncated or damaged; copy the file again");
  target.resize(before + count);
  at_end_ = static_cast<std::size_t>(count) < bytes;
  if (stream_->utf16 &&
      (!decode(stream_->utf16, target, pending_) || (at_end_ && !target.empty()))) {
    fail("the UTF-16 text is truncated or damaged; save the table as \"CSV UTF-8\"");
  }
}

TextBlock TextFile::head(std::size_t bytes) {
  const auto count = [&](char c) { return std::count(pending_.begin(), pending_.end(), c); };
  while (!at_end_ && pending_.size() < kLongestLine &&
         (pending_.size() < bytes || std::max(count('\n'), count('\r')) < 3)) {
    read_more(std::max(bytes, pending_.size()));
  }
  newline_ = count('\r') > 2 * count('\n') + 1 || count('\n') == 0 ? '\r' : '\n';
  const std::size_t length = at_end_ ? pending_.size() : pending_.rfind(newline_) + 1;
  if (length == 0 && !at_end_) {
    fail("line 1 is longer than {} MB; check that the file is a table", kLongestLine >> 20);
  }
  return {std::string_view(pending_).substr(0, length), 1, newline_};
}

std::string TextFile::next_block(char separator) {
  std::size_t length = 0;
  while (length == 0 && !at_end_) {
    if (pending_.size() > 2 * kLongestLine) {
      fail("a line is longer than {} MB, or a quotation mark is never closed; check the file",
           kLongestLine >> 20);
    }
    read_more(std::max(kBlockBytes, pending_.size()));
    length = whole_records(pending_, separator, newline_);
  }
  if (at_end_) length = pending_.size();
  std::string block = std::exchange(pending_, pending_.substr(length));
  block.resize(length);
  return block;
}

void TextFile::scan(std::size_t skip, char separator, const Parse& parse) {
  std::size_t line = TextBlock{pending_, 1, newline_}.line_of(pending_.data() + skip);
  pending_.erase(0, skip);
  run_pipeline([&]() -> PipelineTask {
    if (at_end_ && pending_.empty()) return nullptr;
    std::string text = next_block(separator);
    const std::size_t first = line;
    line = TextBlock{text, line, newline_}.line_of(text.data() + text.size());
    return [&, text = std::move(text), first] { return parse({text, first, newline_}); };
  });
}

bool is_utf8(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](unsigned char c) { return c > 0 && c < 128; })) {
    return true;
  }
  thread_local const Converter converter = converter_from("UTF-8");
  std::string bytes(text);
  std::string decoded;
  return decode(converter, bytes, decoded) && bytes.empty() && text.find('\0') == text.npos;
}

}  // namespace parcella
