// Reads images as JSON, and prints the example's tensors for with_detr.py.
#include <iostream>
#include <nlohmann/json.hpp>

#include "../../docs/examples/images.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  std::vector<photo> photos;
  for (const auto& one : nlohmann::json::parse(std::cin))
    photos.push_back({one.at("height"), one.at("width"), one.at("rgb")});
  nlohmann::json tensors;
  collate_photos(photos).for_each([&](auto field, auto tensor) {
    tensors[std::string(field.name)] = {{"shape", tensor.shape()},
                                        {"values", std::vector(tensor.begin(), tensor.end())}};
  });
  std::cout << tensors;
}
