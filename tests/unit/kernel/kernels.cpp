// Every path that this processor has, against a plain loop, with memory that ends where the data does.
#include <doctest/doctest.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <limits>
#include <unjag/kernel/mean.hpp>
#include <unjag/kernel/narrowing.hpp>
#include <vector>

#include "support/fenced.hpp"
#include "support/kernel_paths.hpp"

namespace {

using namespace unjag::detail::kernel;

struct triple {
  char bytes[3];
  triple() = default;
  explicit triple(std::int64_t value) : bytes{static_cast<char>(value), 1, 2} {}
};

/// Uses every bit of an integer, the sign included, as far as the value fits an `Out`.
template <class T, class Out = T>
T sample(std::size_t index) {
  auto bits = static_cast<std::int64_t>(std::uint64_t{index + 1} * 0x9e3779b97f4a7c15U);
  if (std::is_same_v<T, bool> || std::is_same_v<Out, bool>) return static_cast<T>(bits >> 40 & 1);
  if (std::is_floating_point_v<T>) bits %= 1000;
  while (!unjag::detail::fits<Out>(static_cast<T>(bits)))
    bits = static_cast<std::int64_t>(static_cast<std::uint64_t>(bits) >> 3U);
  return static_cast<T>(bits);
}

template <class T>
bool same_cells(const fenced<T>& written, const T* wanted, std::size_t count) {
  return count == 0 || std::memcmp(written.data(), wanted, count * sizeof(T)) == 0;
}

/// Calls `write(path, cells, count, at_end)`, which gives what each cell must then hold, for every short length.
template <class Out, class Write>
void check_every_length(Write write) {
  fenced<Out> out(400);
  for_each_path([&](auto chosen, const char* name) {
    INFO(doctest::String(name));
    std::size_t first_wrong = 0;
    for (std::size_t count = 5 * cache_line / sizeof(Out) + 2; count != 0; --count) {
      for (const bool at_end : {false, true}) {
        out.use(count, at_end);
        const std::array<Out, 400> wanted = write(chosen, out.data(), count, at_end);
        if (!same_cells(out, wanted.data(), count) || !out.surroundings_intact()) first_wrong = count;
      }
    }
    CHECK(first_wrong == 0);
  });
}

template <class Out, class In>
struct converting {
  static void check() {
    fenced<In> source(400);
    check_every_length<Out>([&](auto chosen, Out* out, std::size_t count, bool at_end) {
      std::array<Out, 400> wanted{};
      source.use(count, at_end);
      for (std::size_t i = 0; i < count; ++i) {
        source.data()[i] = sample<In, Out>(i);
        wanted[i] = static_cast<Out>(source.data()[i]);
      }
      copy<decltype(chosen)::value>(out, static_cast<const In*>(source.data()), count);
      return wanted;
    });
  }
};

template <class To, class From>
struct narrowing {
  using to = To;
  using from = From;
};

/// Every edge of every built-in type, as near as a `T` gets.
template <class T>
std::vector<T> edges() {
  std::vector<T> all{0, std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
  for (int bit = 0; bit < std::min(63, std::is_integral_v<T> ? std::numeric_limits<T>::digits : 63); ++bit) {
    for (const std::int64_t near : {-1, 0, 1}) {
      all.push_back(static_cast<T>((std::int64_t{1} << bit) + near));
      all.push_back(static_cast<T>(near - (std::int64_t{1} << bit)));
    }
  }
  if constexpr (std::is_floating_point_v<T>)
    all.insert(all.end(), {T{0.5}, T{-0.5}, std::numeric_limits<T>::quiet_NaN(), std::numeric_limits<T>::infinity()});
  return all;
}

}  // namespace

TEST_CASE("the paths under test") {
  for_each_path([](auto /*chosen*/, const char* name) { std::printf("kernel path: %s\n", name); });
  if (fastest_path() != path::avx512) std::printf("skipped: the paths above these, which this processor lacks\n");
#ifdef UNJAG_DETAIL_X86
  CHECK(fastest_path() == ask_processor());
#else
  CHECK(fastest_path() == path::portable);
#endif
}

TEST_CASE_TEMPLATE("widening", Maker, converting<std::int64_t, std::int32_t>, converting<std::int64_t, std::uint32_t>,
                   converting<std::int64_t, std::int16_t>, converting<std::int64_t, std::uint16_t>,
                   converting<std::int32_t, std::int8_t>, converting<std::int32_t, std::uint16_t>,
                   converting<std::int64_t, bool>, converting<double, float>) {
  Maker::check();
}

TEST_CASE_TEMPLATE("copying", Maker, converting<std::int64_t, std::int64_t>, converting<float, float>,
                   converting<std::uint8_t, std::uint8_t>, converting<triple, triple>) {
  Maker::check();
}

TEST_CASE_TEMPLATE("narrowing", Maker, converting<std::int32_t, std::int64_t>, converting<std::int16_t, std::int64_t>,
                   converting<bool, std::int64_t>, converting<std::int8_t, std::int32_t>, converting<float, double>) {
  Maker::check();
}

TEST_CASE_TEMPLATE("between integers and floats", Maker, converting<float, std::uint8_t>,
                   converting<double, std::int8_t>, converting<float, std::int64_t>, converting<std::int64_t, float>,
                   converting<std::uint8_t, float>) {
  Maker::check();
}

TEST_CASE_TEMPLATE("fill", T, bool, std::int16_t, float, std::int64_t, triple) {
  check_every_length<T>([](auto chosen, T* out, std::size_t count, bool zeros) {
    std::array<T, 400> wanted{};
    wanted.fill(zeros ? T{} : sample<T>(7));
    fill<decltype(chosen)::value>(out, wanted[0], count);
    return wanted;
  });
}

TEST_CASE_TEMPLATE("bands", T, bool, float, std::int64_t) {
  check_every_length<T>([](auto chosen, T* out, std::size_t count, bool grows) {
    const std::size_t lines = count % 2 == 0 && count >= 4 ? 2 : 1;
    const std::size_t width = count / lines;
    const banded_lines<T> band{lines, width, {width / 3, width / 3}, {grows ? 0U : 1U, grows ? 1U : 0U}, T{1}, T{}};
    std::array<T, 400> wanted{};
    for (std::size_t line = 0; line < lines; ++line)
      std::fill_n(&wanted[line * width + width / 3 + line * band.growth.first], width / 3 + line * band.growth.count,
                  T{1});
    fill_band<decltype(chosen)::value>(out, band);
    return wanted;
  });
}

TEST_CASE("a mean is finite where its sum is not") {
  for (const std::size_t size : {1U, 40U}) {
    const std::vector<float> tokens(2 * size, 3e38F);
    std::vector<float> out(size);
    const unjag::detail::consecutive all{0, 2};
    write_mean(out.data(), tokens.data(), {&all, 1}, size);
    CHECK(out == std::vector<float>(size, 3e38F));
  }
}

TEST_CASE_TEMPLATE("the check for narrowing passes ordinary values, and none that doesn't fit", Pair,
                   narrowing<std::int32_t, std::int64_t>, narrowing<std::uint64_t, std::int64_t>,
                   narrowing<std::int32_t, std::uint32_t>, narrowing<bool, std::int8_t>,
                   narrowing<std::uint8_t, std::int16_t>, narrowing<float, std::int32_t>, narrowing<float, double>,
                   narrowing<std::int8_t, float>, narrowing<std::uint32_t, double>) {
  using To = typename Pair::to;
  using From = typename Pair::from;
  fenced<From> source(70);
  for_each_path([&](auto chosen, const char* name) {
    INFO(doctest::String(name));
    bool right = true;
    for (const std::size_t length : {1U, 5U, 16U, 33U, 70U}) {
      source.use(length, length % 2 == 1);
      const auto passes = [&] { return surely_fit<To, decltype(chosen)::value>(source.data(), length); };
      std::fill_n(source.data(), length, From{1});
      right &= passes();
      for (const From value : edges<From>()) {
        for (const std::size_t at : {std::size_t{0}, length / 2, length - 1}) {
          source.data()[at] = value;
          right &= !passes() || unjag::detail::fits<To>(value);
          source.data()[at] = 1;
        }
      }
    }
    CHECK(right);
  });
}

TEST_CASE_TEMPLATE("a mean has the bits of a sum in order", T, float, double) {
  for (const std::size_t size : {1U, 3U, 16U, 37U, 131U}) {
    for (const std::size_t count : {0U, 1U, 7U}) {
      fenced<T> tokens(7 * size);
      tokens.use(count * size, true);
      std::vector<T> wanted(size);
      for (std::size_t i = 0; i < count * size; ++i) wanted[i % size] += tokens.data()[i] = sample<T>(i) / 7;
      for (T& sum : wanted) sum /= static_cast<T>(std::max<std::size_t>(count, 1));
      for_each_path([&](auto chosen, const char* /*name*/) {
        fenced<T> out(size);
        out.use(size, true);
        const unjag::detail::consecutive all{0, count};
        write_mean<decltype(chosen)::value>(out.data(), tokens.data(), {&all, 1}, size);
        CHECK(same_cells(out, wanted.data(), size));
      });
    }
  }
}
