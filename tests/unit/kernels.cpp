// Every path that this processor has, against a plain loop, with memory that ends where the data does.
#include <doctest/doctest.h>

#include <cstdio>
#include <cstring>
#include <unjag/kernel/write.hpp>
#include <vector>

#include "support/fenced.hpp"

namespace {

using namespace unjag::detail::kernel;

template <class Visit>
void for_each_path(Visit visit) {
  visit(std::integral_constant<path, path::scalar>{}, "scalar");
  visit(std::integral_constant<path, path::portable>{}, portable::bytes == 0 ? "portable (no vectors)" : "portable");
#ifdef UNJAG_DETAIL_X86
  if (fastest_path() >= path::avx2) visit(std::integral_constant<path, path::avx2>{}, "avx2");
  if (fastest_path() >= path::avx512) visit(std::integral_constant<path, path::avx512>{}, "avx512");
#endif
}

struct triple {
  char bytes[3];
  triple() = default;
  explicit triple(std::int64_t value) : bytes{static_cast<char>(value), 1, 2} {}
};

/// Uses every bit of an integer, the sign included.
template <class T>
T sample(std::size_t index) {
  const auto bits = static_cast<std::int64_t>(std::uint64_t{index + 1} * 0x9e3779b97f4a7c15U);
  return static_cast<T>(std::is_floating_point_v<T> ? bits % 1000 : bits);
}

template <class T>
bool same_cells(const fenced<T>& written, const std::vector<T>& wanted) {
  return wanted.empty() || std::memcmp(written.data(), wanted.data(), wanted.size() * sizeof(T)) == 0;
}

template <class Out, class In>
struct converting {
  fenced<In> source{400};

  /// A row that starts or ends at the fence.
  convert<Out, In> operator()(std::size_t length, bool at_end) {
    source.use(length, at_end);
    for (std::size_t i = 0; i < length; ++i) source.data()[i] = sample<In>(i);
    return {source.data()};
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

template <class Run>
struct three_rows {
  row<Run> rows[3];
  row<Run> operator()(std::size_t index) const { return rows[index]; }
};

template <class Out, class Maker, class Write>
bool runs_match(Maker& make, Write write) {
  fenced<Out> out(400);
  for (std::size_t count = 0; count <= 5 * line_bytes / sizeof(Out) + 2; ++count) {
    for (const unsigned variant : {0U, 1U, 2U, 3U}) {
      const bool at_end = (variant & 1U) != 0;
      const auto run = make(count, at_end);
      std::vector<Out> wanted;
      for (std::size_t i = 0; i < count; ++i) wanted.push_back(run[i]);
      out.use(count, at_end);
      write(out.data(), run, count, variant >= 2);
      finish_bypass();
      if (!same_cells(out, wanted) || !out.surroundings_intact()) {
        MESSAGE("run of ", count, ", variant ", variant);
        return false;
      }
    }
  }
  return true;
}

template <class Out, class Maker, class Write>
bool grids_match(Maker& make, Write write) {
  fenced<Out> out(3 * (narrow_width + 1));
  constexpr std::size_t widths[] = {0, 1, 7, 8, 9, 15, 16, 17, 33, 64, 65, 129, narrow_width, narrow_width + 1};
  for (const std::size_t width : widths) {
    for (std::size_t length = 0; length <= width; length += length < 18 || length + 18 > width ? 1 : 37) {
      for (unsigned variant = 0; variant < 8; ++variant) {
        const bool at_end = (variant & 1U) != 0;
        const bool left = (variant & 2U) != 0;
        // One pad value fits the source's type, and one doesn't.
        const Out pad = variant >= 4 ? sample<Out>(3) : static_cast<Out>(std::int64_t{100});
        const auto run = make(length, at_end);
        const three_rows<std::remove_const_t<decltype(run)>> rows{{{run, length}, {run, length / 2}, {run, length}}};
        std::vector<Out> wanted(3 * width, pad);
        for (std::size_t r = 0; r < 3; ++r) {
          const std::size_t first = r * width + (left ? width - rows(r).length : 0);
          for (std::size_t i = 0; i < rows(r).length; ++i) wanted[first + i] = run[i];
        }
        out.use(3 * width, at_end);
        write(grid<Out>{out.data(), 1, 3, width, pad, left, variant == 7}, rows);
        write(grid<Out>{out.data(), 0, 1, width, pad, left, variant == 7}, rows);
        finish_bypass();
        if (!same_cells(out, wanted) || !out.surroundings_intact()) {
          MESSAGE("width ", width, ", length ", length, ", variant ", variant);
          return false;
        }
      }
    }
  }
  return true;
}

template <class Maker>
void check_every_path() {
  using Run = decltype(Maker{}(0, false));
  using Out = decltype(Run{}[0]);
  Maker make;
  for_each_path([&](auto chosen, const char* name) {
    INFO(doctest::String(name));
    CHECK(runs_match<Out>(make, &write_run<decltype(chosen)::value, Out, Run>));
    CHECK(grids_match<Out>(make, &write_grid<decltype(chosen)::value, Out, three_rows<Run>>));
  });
}

}  // namespace

TEST_CASE("the paths under test") {
  bool automatic_is_tested = false;
  for_each_path([&](auto chosen, const char* name) {
    std::printf("kernel path: %s\n", name);
    automatic_is_tested |= chosen == fastest_path();
  });
  if (fastest_path() != path::avx512) std::printf("skipped: the paths above these, which this processor lacks\n");
  CHECK(automatic_is_tested);
}

TEST_CASE_TEMPLATE("convert", Maker, converting<std::int64_t, std::int32_t>, converting<std::int64_t, std::uint32_t>,
                   converting<std::int64_t, std::int16_t>, converting<std::int64_t, std::uint16_t>,
                   converting<std::int32_t, std::int16_t>, converting<std::int32_t, std::uint16_t>,
                   converting<std::int64_t, std::int64_t>, converting<float, float>,
                   converting<std::uint8_t, std::uint8_t>, converting<std::int16_t, std::int64_t>,
                   converting<double, float>, converting<triple, triple>) {
  check_every_path<Maker>();
}

TEST_CASE_TEMPLATE("fill", T, std::int8_t, std::int16_t, float, std::int64_t) { check_every_path<filling<T>>(); }

TEST_CASE_TEMPLATE("count up", T, std::int16_t, std::int32_t, std::int64_t) { check_every_path<counting<T>>(); }
