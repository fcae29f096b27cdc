// A sample as speech, pictures or a game's entities.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "workloads.hpp"

namespace bench {

/// What an application reads from its model's files, and so doesn't know when it is compiled.
struct feature_settings {
  std::size_t channels;
  std::vector<float> mean, deviation;
  float scale;
  int zero_point;
};

feature_settings speech_settings();
feature_settings picture_settings();

/// A frame for each token, end to end.
std::vector<std::vector<float>> clips_of(const sample& data);

struct picture {
  std::size_t height, width;
  std::vector<std::uint8_t> pixels;
};

/// Each is as high as its row is long, and as wide as the next.
std::vector<picture> pictures_of(const sample& data);

/// A camera's BGRA frame, and the letterbox that a detector wants it in.
namespace camera_sizes {
inline constexpr std::size_t width = 320, height = 180, stride = 1344, boxed_height = 192;
inline constexpr std::uint8_t grey = 114;
}  // namespace camera_sizes

/// A frame for each row.
std::vector<picture> camera_frames_of(const sample& data);

struct vec3 {
  float x, y, z;
};

inline constexpr std::size_t remembered_moves = 8;

struct entity {
  vec3 position;
  float health;
  std::optional<vec3> target;
  std::array<std::uint32_t, most_nearby> nearest;  ///< indices of entities
  std::size_t seen;
  std::array<std::int32_t, remembered_moves> moves;  ///< a ring
  std::size_t head, made;
};

/// A neighbour for each token.
std::vector<entity> entities_of(const sample& data);

}  // namespace bench
