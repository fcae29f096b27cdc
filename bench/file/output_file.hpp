#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include "text.hpp"

namespace bench {

/// A file that is replaced whole or not at all.
class output_file {
 public:
  /// Fails now, before the long work, if the file can't be made.
  explicit output_file(std::string name) : name_(std::move(name)) {
    namespace fs = std::filesystem;
    if (name_.empty() || fs::is_directory(name_)) fail("it must name a file");
    if (fs::is_other(name_)) return;  // a pipe or a device is written to, never replaced
    target_ = fs::weakly_canonical(fs::absolute(name_));
    draft_ = target_.parent_path() / concat(".unjag-", getpid(), ".tmp");
    write_to(draft_, "");
    fs::remove(draft_);
  }

  [[nodiscard]] bool replaces(const std::string& other) const {
    std::error_code ignored;
    return !target_.empty() && target_ == std::filesystem::weakly_canonical(std::filesystem::absolute(other), ignored);
  }

  void write(const std::string& text) const {
    if (target_.empty()) return write_to(name_, text);
    write_to(draft_, text);
    std::error_code failure;
    std::filesystem::rename(draft_, target_, failure);
    if (failure) fail(failure.message());
  }

 private:
  void write_to(const std::filesystem::path& path, const std::string& text) const {
    std::ofstream file(path, std::ios::binary);
    if (file << text) file.close();
    if (!file) fail(std::strerror(errno));
  }

  [[noreturn]] void fail(const std::string& reason) const {
    std::error_code ignored;
    std::filesystem::remove(draft_, ignored);
    throw std::runtime_error("can't write '" + name_ + "': " + reason);
  }

  std::string name_;
  std::filesystem::path target_, draft_;
};

}  // namespace bench
