// How an axis grows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "../../core/options.hpp"
#include "../../core/result.hpp"
#include "../../schema/field.hpp"

namespace unjag {

/// The width is the longest row's unless stated. Aligned fields share a width and a side, so one output states them.
template <element T>
struct pad_options {
  detail::option<T> value{};          ///< the pad value; by default the field's fill, or 0
  std::optional<unjag::side> side{};  ///< where the padding goes; right by default
  detail::size_option multiple_of{};
  detail::size_option width{};                      ///< exactly this; a longer row is an error
  detail::list_option<std::uint32_t, 16> widths{};  ///< the least of these that fits
  detail::size_option at_least{};                   ///< as if the longest row had at least this many items
};

/// `pad_options` for an `image`. What is said of the width holds for the height too, unless that is stated.
template <element T>
struct image_options {
  detail::option<T> value{};          ///< the pad value; by default the field's fill, or 0
  std::optional<unjag::side> side{};  ///< the padding goes right and below by default, or left and above
  detail::size_option multiple_of{};
  detail::size_option width{};                       ///< exactly this; a wider image is an error
  detail::list_option<std::uint32_t, 16> widths{};   ///< the least of these that fits
  detail::size_option at_least{};                    ///< for both the width and the height
  detail::size_option height{};                      ///< exactly this; a higher image is an error
  detail::list_option<std::uint32_t, 16> heights{};  ///< the least of these that fits
  bool centered = false;  ///< the padding goes all around, with any odd pixel right and below
};

/// How a flat axis grows, with `value` on the cells that are added. Aligned fields share it, so one output states it.
template <element T>
struct flat_options {
  detail::option<T> value{};  ///< by default the field's fill, or 0
  detail::size_option multiple_of{};
  detail::size_option size{};                       ///< exactly this; more tokens are an error
  detail::list_option<std::uint32_t, 128> sizes{};  ///< the least of these that fits
  detail::size_option document_multiple{};          ///< each document is padded to a multiple of this
  std::optional<unjag::filler> filler{};  ///< required for the offsets of an axis that grows, unless the cache is paged
  bool or_exact = false;                  ///< beyond the largest size it has the size that it needs, and no error
  detail::size_option at_least{};         ///< as if there were at least this many tokens
};

/// How the batch axis grows, or a list such as `logits_indices`.
struct row_options {
  detail::size_option multiple_of{};
  detail::size_option size{};                       ///< exactly this; more rows are an error
  detail::list_option<std::uint32_t, 128> sizes{};  ///< the least of these that fits
  bool or_exact = false;                            ///< beyond the largest size it has the size that it needs
  detail::size_option at_least{};                   ///< as if there were at least this many rows
};

namespace detail {

struct free_width {};

template <std::size_t Width>
struct static_width {
  static constexpr std::size_t columns = Width;
};

template <std::size_t Height>
struct static_height {};

/// An image's lines are the items of its axis, so `columns` is its height.
template <std::size_t Width, std::size_t Height>
struct static_image : static_width<Height> {
  static constexpr std::size_t breadth = Width;
};

template <class F>
struct shared_width {
  using partner = F;
};

template <class W>
concept width_spec = std::same_as<W, static_width<W::columns>> || std::same_as<W, shared_width<typename W::partner>>;

/// The messages for bad options, which name them as the user's options struct does.
struct rule_words {
  const char* negative;
  const char* bad_list;
  const char* both;
  const char* no_multiple;
  const char* list_no_multiple;
};

inline constexpr rule_words width_words{
    "width must not be negative", "widths takes up to 16 sizes, none of them negative", "give either width or widths",
    "width is not a multiple of multiple_of", "one of widths is not a multiple of multiple_of"};
inline constexpr rule_words height_words{"height must not be negative",
                                         "heights takes up to 16 sizes, none of them negative",
                                         "give either height or heights", "height is not a multiple of multiple_of",
                                         "one of heights is not a multiple of multiple_of"};
inline constexpr rule_words size_words{
    "size must not be negative", "sizes takes up to 128 sizes, none of them negative", "give either size or sizes",
    "size is not a multiple of multiple_of", "one of sizes is not a multiple of multiple_of"};

/// How an axis grows. It is checked once, when the collator is made.
template <std::size_t Capacity>
class size_rule {
 public:
  constexpr size_rule() = default;

  template <class Width>
  constexpr size_rule(size_option multiple, size_option fixed, const list_option<std::uint32_t, Capacity>& sizes,
                      Width /*spec*/, const rule_words& words, size_option least = {}, bool or_exact = false)
      : multiple_(multiple.value_or(1)),
        sizes_(sizes),
        or_exact_(or_exact),
        least_(static_cast<std::uint32_t>(*least)) {
    if (fixed.stated()) fixed_ = *fixed;
    if constexpr (requires { Width::columns; }) {
      if (fixed_.value_or(Width::columns) != Width::columns) problem_ = "two different widths are given";
      if (or_exact) problem_ = "a size in the type can't give way to the exact one";
      fixed_ = Width::columns;
    }
    stated_ = multiple.stated() || fixed_ || sizes_.size() != 0 || least_ != 0;
    if (!fixed.valid()) problem_ = words.negative;
    if (!sizes_.valid()) problem_ = words.bad_list;
    if (fixed_ && sizes_.size() != 0) problem_ = words.both;
    if (multiple_ == 0) {
      problem_ = "multiple_of must be at least 1";
      return;
    }
    if (fixed_.value_or(0) % multiple_ != 0) problem_ = words.no_multiple;
    for (const std::size_t size : sizes_) {
      if (size % multiple_ != 0) problem_ = words.list_no_multiple;
    }
    if (!least.valid() || least_ != *least || (*this)(0) < least_)
      problem_ = "at_least must be from 0 to the largest size";
  }

  [[nodiscard]] constexpr bool stated() const { return stated_; }
  constexpr status validate() const { return problem_ == nullptr ? status() : bad_option(problem_); }

  /// Whether it has one size, and that holds so many items.
  [[nodiscard]] UNJAG_INLINE constexpr bool always_holds(std::size_t items) const { return fixed_ && *fixed_ >= items; }

  /// The size for `needed` items. It is less than that if they don't fit.
  [[nodiscard]] UNJAG_INLINE constexpr std::size_t operator()(std::size_t needed) const {
    if (!stated_) return needed;
    needed = larger<std::size_t>(needed, least_);
    if (!fixed_ && sizes_.size() == 0) return round_up(needed, multiple_);
    std::size_t best = fixed_ ? *fixed_ : *sizes_.begin();
    for (const std::size_t size : sizes_) {
      if (best < needed ? size > best : size >= needed && size < best) best = size;
    }
    return best < needed && or_exact_ ? round_up(needed, multiple_) : best;
  }

  constexpr bool operator==(const size_rule&) const = default;

 private:
  std::size_t multiple_ = 1;
  std::optional<std::size_t> fixed_;
  list_option<std::uint32_t, Capacity> sizes_;
  bool or_exact_ = false;
  bool stated_ = false;
  std::uint32_t least_ = 0;
  const char* problem_ = nullptr;
};

using width_rule = size_rule<16>;
/// Engines capture graphs for dozens of sizes.
using long_rule = size_rule<128>;

/// The rule that any options struct states. Designated initialisers can't name the members of a base, so each struct
/// repeats those that it takes. `Width` is a size in the type, if there is one.
template <class Width = free_width>
constexpr auto rule_from(const auto& options) {
  if constexpr (requires { options.sizes; }) {
    return long_rule(options.multiple_of, options.size, options.sizes, Width{}, size_words, options.at_least,
                     options.or_exact);
  } else if constexpr (requires { options.widths; }) {
    return width_rule(options.multiple_of, options.width, options.widths, Width{}, width_words, options.at_least);
  } else {
    return width_rule(options.multiple_of, options.width, {}, Width{}, width_words);
  }
}

/// The one rule and side that all outputs of an axis must agree on. An output that states none agrees with any.
template <class Rule>
struct agreed {
  Rule rule;
  std::optional<unjag::side> side;

  constexpr status add(const Rule& other_rule, std::optional<unjag::side> other_side = {}) {
    UNJAG_TRY(other_rule.validate());
    if (other_rule.stated()) {
      if (rule.stated() && rule != other_rule) return bad_option("outputs that share a width state different ones");
      rule = other_rule;
    }
    if (other_side) {
      if (side && side != other_side) return bad_option("outputs that share a width state different sides");
      side = other_side;
    }
    return {};
  }
};

}  // namespace detail

/// A width in the type, which `static_batch` needs: `padded(col::ids, width<16>)`.
template <std::size_t Width>
inline constexpr detail::static_width<Width> width{};

/// An image's height in the type: `padded(col::image, width<320>, height<192>)`.
template <std::size_t Height>
inline constexpr detail::static_height<Height> height{};

/// One width for two fields that aren't aligned: `padded(col::rejected, width_of(col::chosen))`.
template <detail::any_field F>
constexpr detail::shared_width<F> width_of(F /*field*/) {
  return {};
}

}  // namespace unjag
