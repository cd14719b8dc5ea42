#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace parcella {

/// No line may be longer. The header of a table with four million beads fits.
inline constexpr std::size_t kLongestLine = 64 << 20;

/// Whole lines of a file.
struct TextBlock {
  std::string_view text;
  std::size_t first_line = 1;
  char newline = '\n';

  std::size_t line_of(const char* position) const;
};

/// A text file, plain or gzipped, as UTF-8 without a byte-order mark. It is never held whole.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;
  ~TextFile();

  /// The first lines: at least three, and about `bytes` of them, unless the file is shorter.
  TextBlock head(std::size_t bytes);

  /// Parses a block on any thread, and returns what is then done with the blocks in their order.
  using Parse = std::function<std::function<void()>(const TextBlock&)>;
  /// Goes once through what follows the head's first `skip` bytes. With a `separator`, a line break
  /// inside a quoted field ends no block.
  void scan(std::size_t skip, char separator, const Parse& parse);

 private:
  struct Stream;

  void read_more(std::size_t bytes);
  std::string next_block(char separator);

  std::unique_ptr<Stream> stream_;
  std::string pending_;
  bool at_end_ = false;
  char newline_ = '\n';
};

bool is_utf8(std::string_view text);

}  // namespace parcella
