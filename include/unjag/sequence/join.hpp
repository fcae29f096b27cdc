#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "join_layout.hpp"

namespace unjag {
namespace detail {

/// Passes segments on as one document.
template <class Visit>
struct one_document {
  Visit& visit;
  bool opens = true;

  template <class T>
  constexpr void operator()(segment<T> part, std::size_t number) {
    part.part = static_cast<std::uint8_t>(number);
    part.opens = std::exchange(opens, false);
    visit(part);
  }
};

template <class Kind, class Layout>
struct joined {
  using kind = Kind;
  using T = typename Kind::element_type;
  static constexpr bool segmented = true;
  static constexpr bool owns_tokens = Layout::owns_tokens;

  Layout layout;

  [[nodiscard]] constexpr std::size_t length(std::size_t row) const { return layout.length(row); }
  constexpr status validate(std::size_t row) const { return layout.validate(row); }
  constexpr void count(std::size_t row, fit_report& report) const { layout.count_losses(row, report); }

  template <class Visit>
  constexpr void segments(std::size_t row, Visit& visit) const {
    one_document<Visit> emit{visit};
    layout.walk(
        row,
        [&](const literal<T>& given) {
          const bool single = given.tokens == nullptr;
          emit(segment<T>{{.length = given.length, .special = true}, single ? &given.token : given.tokens, single},
               given.part);
        },
        [&](std::size_t number, const auto& column, consecutive kept) {
          for_each_kept_segment(column, row, [&](const segment<T>& part) { emit(part, number); }, kept);
        });
  }
};

/// A field aligned with the parts in the bit set `Own`. It has its fill everywhere else.
template <class F, class C, class Layout, std::uint64_t Own>
struct joined_alongside {
  using kind = typename F::kind;
  using T = element_of<F>;
  static constexpr bool segmented = true;
  static constexpr bool owns_tokens = owning_column<C>;
  static_assert(about<fits<T>(F::alignment::fill), typename F::key>,
                "unjag: the fill doesn't fit this field's element type");
  static inline const T fill = static_cast<T>(F::alignment::fill);

  Layout layout;
  C own;

  [[nodiscard]] constexpr std::size_t length(std::size_t row) const { return layout.length(row); }
  constexpr status validate(std::size_t row) const {
    UNJAG_TRY(layout.validate(row));
    return validate_row(own, row);
  }

  template <class Visit>
  constexpr void segments(std::size_t row, Visit& visit) const {
    one_document<Visit> emit{visit};
    layout.walk(
        row,
        [&](const auto& given) {
          emit(segment<T>{{.length = given.length, .special = true}, &fill, true}, given.part);
        },
        [&](auto number, const auto& column, consecutive kept) {
          if constexpr ((Own >> decltype(number)::value & 1U) != 0) {
            for_each_kept_segment(own, row, [&](const segment<T>& part) { emit(part, number); }, kept);
          } else {
            for_each_kept_segment(
                column, row, [&](const piece& part) { emit(segment<T>{part, &fill, true}, number); }, kept);
          }
        });
  }
};

/// The parts that `F` is aligned with, as a bit set.
template <class F, class... Parts>
constexpr std::uint64_t parts_led(field_list<Parts...> /*parts*/) {
  std::uint64_t bits = 0;
  std::size_t number = 0;
  ((bits |= std::uint64_t{std::same_as<typename F::anchor, typename Parts::key> && !same_name<F, Parts>} << number++),
   ...);
  return bits;
}

}  // namespace detail

/// Makes the field `into` from fields and special tokens, cut to fit as the options allow. Fields aligned with a part
/// become aligned with `into`. A stateless view: errors show when it is read.
template <detail::any_dataset D, detail::any_field F, class... Items>
constexpr auto join(const D& rows, F into, const pattern<Items...>& shape, join_options options = {}) {
  using namespace detail;
  static_assert(require_tokens<F>());
  static_assert(about<std::same_as<typename F::anchor, typename F::key>, typename F::key>,
                "unjag: join into the field that this one is aligned with; it follows");
  const auto layout = make_join_layout<F>(rows, shape, options);
  using layout_type = std::remove_cvref_t<decltype(layout)>;
  const auto make = [&]<class G>([[maybe_unused]] G given) {
    constexpr std::uint64_t own = parts_led<G>(decltype(fields_among(shape)){});
    if constexpr (same_name<G, F>) {
      return make_entry<F>(joined<typename F::kind, layout_type>{layout});
    } else if constexpr (own != 0) {
      static_assert(require_tokens<G>());
      auto column = as_one_part(column_of(rows, given));
      return make_entry<with_anchor<G, typename F::key>>(
          joined_alongside<G, decltype(column), layout_type, own>{layout, std::move(column)});
    } else {
      static_assert(about<!same_anchor<G, F>, typename G::key>,
                    "unjag: this field is aligned with the one that join replaces; drop it first");
      return make_entry<G>(column_of(rows, given));
    }
  };
  using fields = decltype(typename D::schema{} | field_list<F>{});
  return fitted(fields::apply([&](auto... each) { return with_columns(rows, make(each)...); }), into);
}

}  // namespace unjag
