// Every path that this processor has, against a plain loop, with memory that ends where the data does.
#include <doctest/doctest.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <limits>
#include <unjag/kernel/mean.hpp>
#include <unjag/kernel/screen.hpp>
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

template <class Out, class In>
struct converting {
  fenced<In> source{400};

  /// A row that starts or ends at the fence.
  convert<Out, In> operator()(std::size_t length, bool at_end) {
    source.use(length, at_end);
    for (std::size_t i = 0; i < length; ++i) source.data()[i] = sample<In, Out>(i);
    return {length == 0 && at_end ? nullptr : source.data()};
  }
};

template <class Out>
struct filling {
  fill<Out> operator()(std::size_t /*length*/, bool /*at_end*/) const { return {sample<Out>(7)}; }
};

template <class Out>
struct counting {
  count_up<Out> operator()(std::size_t /*length*/, bool at_end) const { return {at_end ? -20 : 2}; }
};

template <class Brush>
struct listed {
  const stroke<Brush>* strokes;
  std::size_t count;

  [[nodiscard]] std::size_t size() const { return count; }
  stroke<Brush> operator[](std::size_t index) const { return strokes[index]; }
};

template <class Brush>
listed(const stroke<Brush>*, std::size_t) -> listed<Brush>;

template <class Out, class Maker, class Write>
bool runs_match(Maker& make, Write write) {
  fenced<Out> out(400);
  for (std::size_t count = 0; count <= 5 * cache_line / sizeof(Out) + 2; ++count) {
    for (const unsigned variant : {0U, 1U, 2U, 3U}) {
      const bool at_end = (variant & 1U) != 0;
      const auto run = make(count, at_end);
      std::array<Out, 400> wanted;
      for (std::size_t i = 0; i < count; ++i) wanted[i] = run[i];
      out.use(count, at_end);
      write(out.data(), run, count, variant >= 2);
      finish_bypass();
      if (!same_cells(out, wanted.data(), count) || !out.surroundings_intact()) {
        MESSAGE("run of ", count, ", variant ", variant);
        return false;
      }
    }
  }
  return true;
}

/// Three lines, laid out and then written again over their padding.
template <class Out, class Maker, class Paint, class Overlay>
bool grids_match(Maker& make, Paint paint, Overlay overlay) {
  fenced<Out> out(3 * (narrow_width + 1));
  constexpr std::size_t widths[] = {0, 1, 3, 7, 8, 9, 15, 16, 17, 33, 64, 65, 129, narrow_width, narrow_width + 1};
  for (const std::size_t width : widths) {
    for (std::size_t length = 0; length <= width; length += length < 18 || length + 18 > width ? 1 : 37) {
      for (unsigned variant = 0; variant < 8; ++variant) {
        const bool at_end = (variant & 1U) != 0;
        // One pad value fits the source's type, and one doesn't.
        const Out pad = variant >= 4 ? sample<Out>(3) : static_cast<Out>(std::int64_t{100});
        const auto brush = make(length, at_end);
        const std::size_t lead = (variant & 2U) != 0 ? width - length : 0;
        const stroke<std::remove_const_t<decltype(brush)>> lines[] = {
            {brush, lead, length},
            {brush, width + (width - length / 2) / 2, length / 2},
            {brush, 2 * width + lead, length}};
        std::array<Out, 3 * (narrow_width + 1)> wanted;
        std::fill_n(wanted.data(), 3 * width, pad);
        for (const auto& line : lines) {
          for (std::size_t i = 0; i < line.length; ++i) wanted.data()[line.cell + i] = brush[i];
        }
        const auto matches = [&] { return same_cells(out, wanted.data(), 3 * width) && out.surroundings_intact(); };
        out.use(3 * width, at_end);
        paint(grid<Out>{out.data(), width, width, pad}, listed{lines + 1, 2}, variant == 7);
        paint(grid<Out>{out.data(), 0, width, pad}, listed{lines, 1}, variant == 7);
        finish_bypass();
        const bool painted = matches();
        std::fill_n(out.data(), 3 * width, pad);
        overlay(out.data(), listed{lines, 3}, variant * 5);
        if (!painted || !matches()) {
          MESSAGE("grid right: ", painted, ", width ", width, ", length ", length, ", variant ", variant);
          return false;
        }
      }
    }
  }
  return true;
}

template <class Maker>
void check_every_path() {
  using Brush = decltype(Maker{}(0, false));
  using Out = typename Brush::output;
  Maker make;
  for_each_path([&](auto chosen, const char* name) {
    constexpr path on = decltype(chosen)::value;
    INFO(doctest::String(name));
    CHECK(runs_match<Out>(make, &write<on, Out, Brush>));
    CHECK(grids_match<Out>(make, &paint_grid<on, Out, listed<Brush>>, &overlay<on, Out, listed<Brush>>));
  });
}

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
  check_every_path<Maker>();
}

TEST_CASE_TEMPLATE("copying", Maker, converting<std::int64_t, std::int64_t>, converting<float, float>,
                   converting<std::uint8_t, std::uint8_t>, converting<triple, triple>) {
  check_every_path<Maker>();
}

TEST_CASE_TEMPLATE("narrowing", Maker, converting<std::int32_t, std::int64_t>, converting<std::int16_t, std::int64_t>,
                   converting<bool, std::int64_t>, converting<std::int8_t, std::int32_t>, converting<float, double>) {
  check_every_path<Maker>();
}

TEST_CASE_TEMPLATE("between integers and floats", Maker, converting<float, std::uint8_t>,
                   converting<double, std::int8_t>, converting<float, std::int64_t>, converting<std::int64_t, float>,
                   converting<std::uint8_t, float>) {
  check_every_path<Maker>();
}

TEST_CASE_TEMPLATE("fill", T, bool, std::int16_t, float, std::int64_t) { check_every_path<filling<T>>(); }

TEST_CASE_TEMPLATE("count up", T, std::int16_t, std::int32_t, std::int64_t) { check_every_path<counting<T>>(); }

TEST_CASE_TEMPLATE("the screen passes ordinary values, and none that doesn't fit", Pair,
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
      const stroke<convert<To, From>> rows[] = {{{nullptr}, 0, 0}, {{source.data()}, 0, length}};
      const auto passes = [&] { return surely_fit<decltype(chosen)::value>(listed{rows, 2}); };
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
