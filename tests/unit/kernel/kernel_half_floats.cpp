// 16-bit floats: conversion on every kernel path, and as the elements of outputs.
#include <bit>
#include <cmath>
#include <limits>

#include "support/check.hpp"
#include "support/kernel_paths.hpp"

namespace {

/// As an engine would declare it.
struct engine_half {
  std::uint16_t bits = 0;
};

}  // namespace

template <>
inline constexpr uj::dtype uj::dtype_of<engine_half> = uj::dtype::float16;

namespace {

namespace kernel = uj::detail::kernel;

constexpr uj::field<"x", uj::ragged<float>> x;
constexpr auto out = uj::named<"out">;

template <class Range>
list bits_of(const Range& halves) {
  list all;
  for (const auto value : halves) all.push_back(std::bit_cast<std::uint16_t>(value));
  return all;
}

/// From the definition of the format.
float value_of(unsigned bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = static_cast<int>((bits & 0x7fffU) >> fraction_bits);
  const auto fraction = static_cast<float>(bits & ((1U << fraction_bits) - 1));
  const float size = exponent == 0 ? std::ldexp(fraction, 1 - bias - fraction_bits)
                                   : std::ldexp(1 + std::ldexp(fraction, -fraction_bits), exponent - bias);
  return bits >= 0x8000 ? -size : size;
}

template <class Half>
constexpr int fraction_bits = std::is_same_v<Half, uj::float16> ? 10 : 7;

template <class Half>
constexpr unsigned infinite = 0x7fffU >> fraction_bits<Half> << fraction_bits<Half>;

template <kernel::path Path, class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> written(values.size());
  kernel::copy<Path>(written.data(), values.data(), values.size());
  return written;
}

template <kernel::path Path, class Half>
void check_round_trip() {
  std::vector<Half> all(0x10000);
  for (unsigned bits = 0; bits < all.size(); ++bits) all[bits] = std::bit_cast<Half>(static_cast<std::uint16_t>(bits));
  const auto wide = converted<Path, float>(all);
  const auto back = converted<Path, Half>(wide);

  std::size_t wrong = 0;
  for (unsigned bits = 0; bits < all.size(); ++bits) {
    const unsigned size = bits & 0x7fffU;
    const unsigned quiet = size > infinite<Half> ? 1U << (fraction_bits<Half> - 1) : 0;
    wrong += back[bits].bits != (bits | quiet) ||
             (size < infinite<Half> && wide[bits] != value_of(bits, fraction_bits<Half>));
  }
  CHECK(wrong == 0);
}

/// Each value's tie with the next, and a float to each side of it.
template <kernel::path Path, class Half>
void check_ties() {
  std::vector<float> between;
  list nearest;
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    if ((bits & 0x7fffU) >= infinite<Half>) continue;
    const std::uint32_t tie = fraction_bits<Half> == 7
                                  ? bits << 16U | 0x8000U
                                  : std::bit_cast<std::uint32_t>((value_of(bits, 10) + value_of(bits + 1, 10)) / 2);
    for (const std::uint32_t one : {tie - 1, tie, tie + 1}) between.push_back(std::bit_cast<float>(one));
    nearest.insert(nearest.end(), {bits, bits + bits % 2, bits + 1});
  }
  CHECK((bits_of(converted<Path, Half>(between)) == nearest));
}

#ifdef UNJAG_TEST_WRONG_FLOAT16_TIES
constexpr bool emulator_rounds_wrongly = true;
#else
constexpr bool emulator_rounds_wrongly = false;
#endif

template <class T, class From>
std::string refusal(From value) {
  return message_of(uj::try_pad<T>(std::vector<std::vector<From>>{{}, {1, value}}));
}

}  // namespace

TEST_CASE("every 16-bit pattern survives a round trip on every kernel path") {
  for_each_path([](auto chosen, const char* /*name*/) {
    check_round_trip<decltype(chosen)::value, uj::float16>();
    check_round_trip<decltype(chosen)::value, uj::bfloat16>();
  });
}

TEST_CASE("bfloat16 ties go to even on every kernel path") {
  for_each_path([](auto chosen, const char* /*name*/) { check_ties<decltype(chosen)::value, uj::bfloat16>(); });
}

TEST_CASE("float16 ties go to even on every kernel path" * doctest::skip(emulator_rounds_wrongly)) {
  for_each_path([](auto chosen, const char* /*name*/) { check_ties<decltype(chosen)::value, uj::float16>(); });
}

TEST_CASE("a declared 16-bit type gets true values, padding and additive masks") {
  const std::vector<std::vector<float>> rows{{0.5F, 2.5F}, {300.F}};
  CHECK(bits_of(uj::pad<engine_half>(rows, {.value = 1})) == list{0x3800, 0x4100, 0x5cb0, 0x3c00});
  CHECK(bits_of(uj::pad<uj::bfloat16>(rows, {.value = -1})) == list{0x3f00, 0x4020, 0x4396, 0xbf80});
#ifdef UNJAG_DETAIL_FLOAT16
  CHECK(bits_of(uj::pad<_Float16>(rows)) == list{0x3800, 0x4100, 0x5cb0, 0});
  CHECK(refusal<_Float16>(1e6F) == refusal<uj::float16>(1e6F));
#endif

  constexpr auto brain = uj::named<"brain">;
  const auto batch = uj::collator{uj::mask<uj::float16>(col::mask, x), uj::mask<engine_half>(out, x, uj::additive),
                                  uj::mask<uj::bfloat16>(brain, x, uj::additive)}(uj::borrow(x = rows));
  CHECK(bits_of(batch[col::mask]) == list{0x3c00, 0x3c00, 0x3c00, 0});
  CHECK(bits_of(batch[out]) == list{0, 0, 0, 0xfbff});
  CHECK(bits_of(batch[brain]) == list{0, 0, 0, 0xff7f});

  const engine_half states[] = {{0x3c00}, {0x4000}, {0x7bff}, {0x7e00}};
  CHECK(bits_of(uj::pool(batch, uj::tensor_view<const engine_half, 2>(states, {2, 2}), uj::pooling::mean)) ==
        list{0x3e00, 0x7bff});
}

TEST_CASE("a double is rounded to 16 bits once") {
  CHECK(uj::float16(1 + 0x1p-11 + 0x1p-40).bits == 0x3c01);
  CHECK(uj::float16(1 + 0x3p-11 - 0x1p-40).bits == 0x3c01);
  CHECK(uj::float16(-1e300).bits == 0xfc00);
}

TEST_CASE("a value that doesn't fit is refused, and a float is placed by whole numbers") {
  const auto value = [](const std::string& text) {
    return "field 'rows', row 1: a value " + text + " has no equal in the element type";
  };
  CHECK(refusal<uj::float16>(65519.F) == "no error");
  CHECK(refusal<uj::float16>(std::numeric_limits<float>::infinity()) == "no error");
  CHECK(refusal<uj::float16>(65520.F) == value("near 65520"));
  CHECK(refusal<engine_half>(-1e6F) == value("near -1000000"));
  CHECK(refusal<uj::bfloat16>(1e300) == value("at or beyond 9223372036854775807"));
  CHECK(refusal<uj::float16>(2049) == "field 'rows', row 1: 2049 has no equal in the element type");
  CHECK(refusal<int>(0.5F) == value("between 0 and 1"));
  CHECK(refusal<int>(1.0000001F) == value("between 1 and 2"));
  CHECK(refusal<int>(-2.5e-7) == value("between 0 and -1"));
  CHECK(refusal<int>(std::nanf("")) == "field 'rows', row 1: NaN has no equal in the element type");
}
