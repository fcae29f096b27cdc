// Speech, vision, graphs and 16-bit floats.
#include <bit>
#include <ranges>
#include <unjag/features.hpp>

#include "translate.hpp"

namespace {

template <class Half>
json bits_as(const std::vector<float>& values) {
  std::vector<std::uint16_t> bits;
  for (const Half value : uj::pad<Half>(std::span(&values, 1))) bits.push_back(value.bits);
  return {{"result", bits}};
}

}  // namespace

json features_case(const json& given) {
  constexpr uj::field<"values", uj::ragged<float, std::dynamic_extent>> values;
  const auto rows = given.at("rows").get<std::vector<std::vector<std::vector<float>>>>();
  uj::pad_options<float> padding;
  read_option(given, "multiple", padding.multiple_of);
  const auto normal =
      uj::normalized(uj::with_extent(uj::padded(values, padding), given.at("dim").get<std::int64_t>()),
                     given.at("mean").get<std::vector<float>>(), given.at("stddev").get<std::vector<float>>());

  const auto collate = [&](const auto& output) { return outputs_of(uj::collator{output}(uj::borrow(values = rows))); };
  const auto arranged = [&](const auto& output) {
    return given.value("channels_first", false) ? collate(uj::channels_first(output)) : collate(output);
  };
  if (!has(given, "quantize")) return arranged(normal);
  uj::quantize_options steps;
  read_option(given["quantize"], "scale", steps.scale);
  read_option(given["quantize"], "zero_point", steps.zero_point);
  return arranged(uj::quantized<std::int8_t>(normal, steps));
}

json images_case(const json& given) {
  constexpr uj::field<"image", uj::image<std::uint8_t>> image;
  const auto channels = given.at("channels").get<std::size_t>();
  std::vector<std::vector<std::uint8_t>> pixels;
  std::vector<uj::tensor_view<const std::uint8_t, 3>> images;
  for (const json& one : given.at("images")) {
    const auto& own = pixels.emplace_back(one.at("pixels").get<std::vector<std::uint8_t>>());
    images.emplace_back(own.data(),
                        std::array{one.at("height").get<std::size_t>(), one.at("width").get<std::size_t>(), channels});
    if (images.back().size() != own.size())
      throw std::invalid_argument("pixels must have height * width * channels values");
  }
  uj::image_options<float> padding;
  read_option(given, "multiple", padding.multiple_of);
  const auto padded = uj::with_extent(uj::padded<float>(uj::named<"pixel_values">, image, padding), channels);
  const uj::collator collate{uj::channels_first(padded), uj::pixel_mask(uj::named<"pixel_mask">, padded)};
  return outputs_of(collate(uj::borrow(image = images)));
}

json graphs_case(const json& given) {
  constexpr uj::field<"nodes", uj::ragged<std::uint32_t>> nodes;
  constexpr uj::field<"edge_index", uj::ragged<std::int64_t, 2>> edges;
  const auto counts = given.at("nodes").get<std::vector<std::uint32_t>>();
  const auto pairs = given.at("edges").get<std::vector<std::vector<std::array<std::int64_t, 2>>>>();
  const auto numbered = counts | std::views::transform([](std::uint32_t count) { return std::views::iota(0U, count); });
  const uj::collator collate{uj::flat(nodes), uj::channels_first(uj::raised(uj::flat(edges), nodes)),
                             uj::document_ids(uj::named<"batch">, nodes), uj::cu_seqlens(uj::named<"ptr">, nodes)};
  json answer = outputs_of(collate(uj::borrow(nodes = numbered, edges = pairs)));
  answer.erase("nodes");
  return answer;
}

json half_case(const json& given) {
  std::vector<float> values;
  for (const json& bits : given.at("bits")) values.push_back(std::bit_cast<float>(bits.get<std::uint32_t>()));
  if (given.at("type") == "float16") return bits_as<uj::float16>(values);
  if (given.at("type") == "bfloat16") return bits_as<uj::bfloat16>(values);
  throw std::invalid_argument("type must be float16 or bfloat16");
}
