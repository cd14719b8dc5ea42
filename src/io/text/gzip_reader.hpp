#pragma once

#include <zlib.h>

#include <array>
#include <filesystem>
#include <memory>
#include <streambuf>

namespace parcella {

/// The bytes of a file, unzipped if it is gzipped. They end early if it cannot be read.
class GzipReader : public std::streambuf {
 public:
  explicit GzipReader(const std::filesystem::path& path)
      : file_(gzopen(path.c_str(), "rbe"), gzclose) {}

  bool is_open() const { return file_ != nullptr; }

 private:
  int_type underflow() override {
    const int count = file_ ? gzread(file_.get(), block_.data(), block_.size()) : 0;
    if (count <= 0) return traits_type::eof();
    setg(block_.data(), block_.data(), block_.data() + count);
    return traits_type::to_int_type(block_[0]);
  }

  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::array<char, 1 << 14> block_{};
};

}  // namespace parcella
