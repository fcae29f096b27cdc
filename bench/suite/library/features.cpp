// Speech, pictures and a game's frame.
#include <ranges>
#include <unjag/features.hpp>

#include "../feature_inputs.hpp"
#include "collating.hpp"

template <>
struct unjag::tensor_traits<bench::vec3> : unjag::plain_struct<float, 3> {};

namespace bench {
namespace {

constexpr uj::field<"frames", uj::ragged<float, std::dynamic_extent>> frames;
constexpr uj::field<"image", uj::image<std::uint8_t, 3>> image;

/// For a collator that is made at run time.
template <class Output, class Choose>
std::unique_ptr<runner> writing(const sample& data, Output output, Choose choose) {
  using batch_type = typename uj::collator<Output>::batch_type;
  auto step = [collate = uj::collator{output}, rows_for = std::move(choose)](batch_type& batch, picks picked) {
    collate.into(batch, rows_for(picked));
  };
  return stepping(data, batch_type{}, std::move(step), tensors_of<batch_type>);
}

auto clips(const sample& data) {
  return [all = clips_of(data), channels = speech_settings().channels](picks picked) {
    const auto shaped = [channels](const std::vector<float>& clip) {
      return uj::tensor_view(clip.data(), std::array{clip.size() / channels, channels});
    };
    return uj::borrow(all, frames = shaped).take(picked);
  };
}

std::unique_ptr<runner> mel(const sample& data) {
  const feature_settings set = speech_settings();
  return writing(data, uj::channels_first(uj::normalized(uj::padded(frames), set.mean, set.deviation)), clips(data));
}

std::unique_ptr<runner> images(const sample& data) {
  const feature_settings set = picture_settings();
  return writing(data, uj::channels_first(uj::normalized(uj::padded(image), set.mean, set.deviation)),
                 [all = pictures_of(data)](picks picked) {
                   const auto shaped = [](const picture& one) {
                     return uj::tensor_view(one.pixels.data(), std::array{one.height, one.width, std::size_t{3}});
                   };
                   return uj::borrow(all, image = shaped).take(picked);
                 });
}

std::unique_ptr<runner> camera(const sample& data) {
  using namespace camera_sizes;
  const feature_settings set = picture_settings();
  const auto boxed = uj::padded(image, {.value = grey, .width = width, .height = boxed_height, .centered = true});
  return writing(data, uj::channels_first(uj::normalized(boxed, set.mean, set.deviation)),
                 [all = camera_frames_of(data)](picks picked) {
                   const auto rgb = [](const picture& one) {
                     return uj::strided_view<const std::uint8_t, 3>(one.pixels.data(), {one.height, one.width, 3},
                                                                    {stride, 4, 1})
                         .reversed(2);
                   };
                   return uj::borrow(all, image = rgb).take(picked);
                 });
}

std::unique_ptr<runner> to_int8(const sample& data) {
  const feature_settings set = speech_settings();
  return writing(data, uj::quantized<std::int8_t>(uj::padded(frames), {set.scale, set.zero_point}), clips(data));
}

std::unique_ptr<runner> to_float16(const sample& data) {
  return writing(data, uj::padded<uj::float16>(frames), clips(data));
}

constexpr uj::field<"self", uj::dense<float, 4>> self;
constexpr uj::field<"target", uj::dense<float, 3>> target;
constexpr uj::field<"has_target", uj::scalar<bool>> has_target;
constexpr uj::field<"nearby", uj::ragged<float, 3>> nearby;
constexpr uj::field<"moves", uj::ragged<std::int32_t>> moves;

constexpr uj::collator observe{uj::stacked(self),
                               uj::stacked(target),
                               uj::stacked<float>(has_target),
                               uj::padded(nearby, uj::width<most_nearby>),
                               uj::mask<float>(col::mask, nearby),
                               uj::padded(moves, uj::width<remembered_moves>)};

std::unique_ptr<runner> entities(const sample& data) {
  return collating<observe>(data, [all = entities_of(data)](picks picked) {
    const auto state = [](const entity& one) {
      return std::array{one.position.x / 50, one.position.y / 50, one.position.z / 50, one.health / 100};
    };
    const auto offsets = [world = all.data()](const entity& one) {
      return std::span(one.nearest).first(one.seen) |
             std::views::transform([world, own = one.position](std::uint32_t index) {
               const vec3 other = world[index].position;
               return vec3{other.x - own.x, other.y - own.y, other.z - own.z};
             });
    };
    return uj::borrow(
               all, self = state, target = uj::value_or(&entity::target),
               has_target = [](const entity& one) { return one.target.has_value(); }, nearby = offsets,
               moves = [](const entity& one) { return uj::ring(one.moves, one.head, one.made); })
        .take(picked);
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
