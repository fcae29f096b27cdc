#pragma once

#include <chrono>
#include <iostream>
#include <string>

namespace bench {

/// Says what is going on, at most once a second, so that a short run says nothing.
class progress {
 public:
  void operator()(const std::string& doing) {
    if (clock::now() - last_ < std::chrono::seconds(1)) return;
    last_ = clock::now();
    std::cerr << doing << "...\n";
  }

 private:
  using clock = std::chrono::steady_clock;

  clock::time_point last_ = clock::now();
};

}  // namespace bench
