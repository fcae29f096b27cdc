// Speech, pictures and a game's frame. They divide as the library does, so the results are equal to the bit.
#include <cmath>
#include <unjag/core/half.hpp>

#include "../feature_inputs.hpp"
#include "by_hand.hpp"

namespace bench {
namespace {

template <class T>
struct one_tensor {
  tensor<T> values;

  friend outputs shown(const one_tensor& of) { return outputs_of(of.values); }
};

std::unique_ptr<runner> mel(const sample& data) {
  return by_hand<one_tensor<float>>(data, [clips = clips_of(data), set = speech_settings()](auto& batch, picks picked) {
    const std::size_t width = longest(clips, picked) / set.channels;
    float* __restrict out = batch.values.resize(picked.size() * set.channels * width);
    for (const std::size_t index : picked) {
      const float* __restrict clip = clips[index].data();
      const std::size_t length = clips[index].size() / set.channels;
      for (std::size_t channel = 0; channel < set.channels; ++channel, out += width) {
        const float mean = set.mean[channel];
        const float deviation = set.deviation[channel];
        for (std::size_t t = 0; t < length; ++t) out[t] = (clip[t * set.channels + channel] - mean) / deviation;
        std::fill(out + length, out + width, 0.F);
      }
    }
  });
}

std::unique_ptr<runner> images(const sample& data) {
  return by_hand<one_tensor<float>>(
      data, [all = pictures_of(data), set = picture_settings()](auto& batch, picks picked) {
        std::size_t height = 0;
        std::size_t width = 0;
        for (const std::size_t index : picked) {
          height = std::max(height, all[index].height);
          width = std::max(width, all[index].width);
        }
        float* __restrict out = batch.values.resize(picked.size() * 3 * height * width);
        for (const std::size_t index : picked) {
          const picture& one = all[index];
          for (std::size_t channel = 0; channel < 3; ++channel) {
            const float mean = set.mean[channel];
            const float deviation = set.deviation[channel];
            for (std::size_t y = 0; y < one.height; ++y, out += width) {
              const std::uint8_t* __restrict line = one.pixels.data() + y * one.width * 3 + channel;
              for (std::size_t x = 0; x < one.width; ++x) out[x] = (static_cast<float>(line[x * 3]) - mean) / deviation;
              std::fill(out + one.width, out + width, 0.F);
            }
            out = std::fill_n(out, (height - one.height) * width, 0.F);
          }
        }
      });
}

/// One pass over the frame writes all three planes.
std::unique_ptr<runner> camera(const sample& data) {
  return by_hand<one_tensor<float>>(
      data, [all = camera_frames_of(data), set = picture_settings()](auto& batch, picks picked) {
        using namespace camera_sizes;
        constexpr std::size_t plane = boxed_height * width;
        constexpr std::size_t top = (boxed_height - height) / 2;
        const std::array mean{set.mean[0], set.mean[1], set.mean[2]};
        const std::array deviation{set.deviation[0], set.deviation[1], set.deviation[2]};
        float* out = batch.values.resize(picked.size() * 3 * plane);
        for (const std::size_t index : picked) {
          for (std::size_t channel = 0; channel < 3; ++channel) {
            const float pad = (float{grey} - mean[channel]) / deviation[channel];
            std::fill_n(out + channel * plane, top * width, pad);
            std::fill(out + channel * plane + (top + height) * width, out + (channel + 1) * plane, pad);
          }
          for (std::size_t y = 0; y < height; ++y) {
            const std::uint8_t* __restrict line = all[index].pixels.data() + y * stride;
            float* __restrict red = out + (top + y) * width;
            for (std::size_t x = 0; x < width; ++x) {
              red[x] = (static_cast<float>(line[4 * x + 2]) - mean[0]) / deviation[0];
              red[plane + x] = (static_cast<float>(line[4 * x + 1]) - mean[1]) / deviation[1];
              red[2 * plane + x] = (static_cast<float>(line[4 * x]) - mean[2]) / deviation[2];
            }
          }
          out += 3 * plane;
        }
      });
}

template <class T, class Convert>
std::unique_ptr<runner> converted(const sample& data, T pad, Convert convert) {
  return by_hand<one_tensor<T>>(data, [clips = clips_of(data), pad, convert](auto& batch, picks picked) {
    const std::size_t width = longest(clips, picked);
    T* out = batch.values.resize(picked.size() * width);
    for (const std::size_t index : picked) {
      std::fill(std::transform(clips[index].begin(), clips[index].end(), out, convert), out + width, pad);
      out += width;
    }
  });
}

std::unique_ptr<runner> to_int8(const sample& data) {
  const feature_settings set = speech_settings();
  return converted(
      data, static_cast<std::int8_t>(set.zero_point), [scale = set.scale, zero = set.zero_point](float value) {
        return static_cast<std::int8_t>(std::clamp(static_cast<int>(std::nearbyint(value / scale)) + zero, -128, 127));
      });
}

std::unique_ptr<runner> to_float16(const sample& data) {
#ifdef UNJAG_DETAIL_FLOAT16
  using half = _Float16;
#else
  using half = unjag::float16;
#endif
  return converted(data, half{}, [](float value) { return static_cast<half>(value); });
}

struct observation {
  tensor<std::array<float, 4>> self;
  tensor<vec3> target, nearby;
  tensor<float> has_target, mask;
  tensor<std::int32_t> moves;

  friend outputs shown(const observation& of) {
    return outputs_of(of.self, of.target, of.has_target, of.nearby, of.mask, of.moves);
  }
};

std::unique_ptr<runner> entities(const sample& data) {
  return by_hand<observation>(data, [all = entities_of(data)](auto& batch, picks picked) {
    auto* self = batch.self.resize(picked.size());
    vec3* target = batch.target.resize(picked.size());
    float* has_target = batch.has_target.resize(picked.size());
    vec3* nearby = batch.nearby.resize(picked.size() * most_nearby);
    float* mask = batch.mask.resize(picked.size() * most_nearby);
    std::int32_t* moves = batch.moves.resize(picked.size() * remembered_moves);
    for (const std::size_t index : picked) {
      const entity& one = all[index];
      *self++ = {one.position.x / 50, one.position.y / 50, one.position.z / 50, one.health / 100};
      *target++ = one.target.value_or(vec3{});
      *has_target++ = one.target ? 1.F : 0.F;
      for (std::size_t i = 0; i < most_nearby; ++i) nearby[i] = {};
      for (std::size_t i = 0; i < one.seen; ++i) {
        const vec3 other = all[one.nearest[i]].position;
        nearby[i] = {other.x - one.position.x, other.y - one.position.y, other.z - one.position.z};
      }
      for (int i = 0; i < int{most_nearby}; ++i) mask[i] = i < static_cast<int>(one.seen) ? 1.F : 0.F;
      for (std::size_t i = 0; i < remembered_moves; ++i)
        moves[i] = i < one.made ? one.moves[(one.head + i) % remembered_moves] : 0;
      nearby += most_nearby;
      mask += most_nearby;
      moves += remembered_moves;
    }
  });
}

const enrolment entries{BENCH_BUILD,
                        {{job::mel, BENCH_NAME, mel},
                         {job::images, BENCH_NAME, images},
                         {job::camera, BENCH_NAME, camera},
                         {job::to_int8, BENCH_NAME, to_int8},
                         {job::to_float16, BENCH_NAME, to_float16},
                         {job::entities, BENCH_NAME, entities}}};

}  // namespace
}  // namespace bench
