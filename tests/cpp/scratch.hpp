#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace parcella {

/// A test with a folder of its own.
class WithFiles : public ::testing::Test {
 protected:
  WithFiles() { std::filesystem::create_directories(folder_); }
  ~WithFiles() override { std::filesystem::remove_all(folder_); }

  /// Makes the folders above the file.
  std::filesystem::path at(const std::string& name) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    return folder_ / name;
  }
  std::filesystem::path write(const std::string& name, const std::string& bytes) const {
    std::ofstream(at(name), std::ios::binary) << bytes;
    return at(name);
  }
  std::string contents(const std::string& name) const {
    std::ifstream file(at(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("parcella-test-" + std::to_string(getpid()));
};

}  // namespace parcella
