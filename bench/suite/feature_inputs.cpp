#include "feature_inputs.hpp"

#include <algorithm>
#include <random>

namespace bench {
namespace {

float between(std::mt19937& random, float least, float most) {
  return std::uniform_real_distribution(least, most)(random);
}

}  // namespace

feature_settings speech_settings() {
  std::mt19937 random(1);
  feature_settings settings{80, {}, {}, 0.07F, -3};
  while (settings.mean.size() < settings.channels) {
    settings.mean.push_back(between(random, -5, 5));
    settings.deviation.push_back(between(random, 1, 3));
  }
  return settings;
}

feature_settings picture_settings() { return {3, {123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}, 1, 0}; }

std::vector<std::vector<float>> clips_of(const sample& data) {
  std::mt19937 random(2);
  std::vector<std::vector<float>> clips(data.rows.size());
  for (std::size_t row = 0; row < clips.size(); ++row) {
    clips[row].resize(data.length(row) * speech_settings().channels);
    std::ranges::generate(clips[row], [&] { return between(random, -10, 10); });
  }
  return clips;
}

std::vector<picture> pictures_of(const sample& data) {
  std::mt19937 random(3);
  std::vector<picture> pictures;
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    picture one{data.length(row), data.length((row + 1) % data.rows.size()), {}};
    one.pixels.resize(one.height * one.width * picture_settings().channels);
    std::ranges::generate(one.pixels, [&] { return static_cast<std::uint8_t>(random()); });
    pictures.push_back(std::move(one));
  }
  return pictures;
}

std::vector<picture> camera_frames_of(const sample& data) {
  std::mt19937 random(5);
  std::vector<picture> frames(data.rows.size(), {camera_sizes::height, camera_sizes::width, {}});
  for (picture& one : frames) {
    one.pixels.resize(one.height * camera_sizes::stride);
    std::ranges::generate(one.pixels, [&] { return static_cast<std::uint8_t>(random()); });
  }
  return frames;
}

std::vector<entity> entities_of(const sample& data) {
  std::mt19937 random(4);
  const auto somewhere = [&] {
    return vec3{between(random, -50, 50), between(random, -50, 50), between(random, 0, 5)};
  };
  std::vector<entity> all(data.rows.size());
  for (std::size_t row = 0; row < all.size(); ++row) {
    entity& one = all[row];
    one.position = somewhere();
    one.health = between(random, 0, 100);
    if (random() % 2 == 0) one.target = somewhere();
    std::ranges::generate(one.nearest, [&] { return static_cast<std::uint32_t>(random() % all.size()); });
    one.seen = data.length(row);
    std::ranges::generate(one.moves, [&] { return static_cast<std::int32_t>(random() % 6); });
    one.head = random() % remembered_moves;
    one.made = std::min<std::size_t>(random() % (2 * remembered_moves), remembered_moves);
  }
  return all;
}

}  // namespace bench
