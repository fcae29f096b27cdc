#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "../core/options.hpp"
#include "../core/result.hpp"
#include "../schema/field.hpp"

namespace unjag {

/// The width is the longest row's unless stated. Aligned fields share a width and a side, so one output states them.
template <element T>
struct pad_options {
  detail::option<T> value{};          ///< the pad value; 0 by default
  std::optional<unjag::side> side{};  ///< where the padding goes; right by default
  detail::size_option multiple_of{};
  detail::size_option width{};                      ///< exactly this; a longer row is an error
  detail::list_option<std::uint32_t, 16> widths{};  ///< the least of these that fits
};

namespace detail {

struct free_width {};

template <std::size_t Width>
struct static_width {
  static constexpr std::size_t columns = Width;
};

template <class F>
struct shared_width {
  using partner = F;
};

template <class W>
concept width_spec = std::same_as<W, static_width<W::columns>> || std::same_as<W, shared_width<typename W::partner>>;

/// Checked once, when the collator is made.
class width_rule {
 public:
  constexpr width_rule() = default;

  template <class T, class Width>
  constexpr width_rule(const pad_options<T>& options, Width /*spec*/)
      : multiple_(options.multiple_of.value_or(1)), sizes_(options.widths) {
    if (options.width.stated()) fixed_ = *options.width;
    if constexpr (requires { Width::columns; }) {
      if (fixed_.value_or(Width::columns) != Width::columns) problem_ = "two different widths are given";
      fixed_ = Width::columns;
    }
    stated_ = options.multiple_of.stated() || fixed_ || sizes_.size() != 0;
    if (!options.width.valid()) problem_ = "width must not be negative";
    if (!sizes_.valid()) problem_ = "widths takes up to 16 sizes, none of them negative";
    if (fixed_ && sizes_.size() != 0) problem_ = "give either width or widths";
    if (multiple_ == 0) {
      problem_ = "multiple_of must be at least 1";
      return;
    }
    if (fixed_.value_or(0) % multiple_ != 0) problem_ = "width is not a multiple of multiple_of";
    for (const std::size_t size : sizes_) {
      if (size % multiple_ != 0) problem_ = "one of widths is not a multiple of multiple_of";
    }
  }

  [[nodiscard]] constexpr bool stated() const { return stated_; }
  [[nodiscard]] constexpr const char* problem() const { return problem_; }

  /// The width for rows up to `longest`. It is less than that if they don't fit.
  [[nodiscard]] constexpr std::size_t operator()(std::size_t longest) const {
    if (fixed_) return *fixed_;
    if (sizes_.size() == 0) return round_up(longest, multiple_);
    std::size_t best = *sizes_.begin();
    for (const std::size_t size : sizes_) {
      if (best < longest ? size > best : size >= longest && size < best) best = size;
    }
    return best;
  }

  constexpr bool operator==(const width_rule&) const = default;

 private:
  std::size_t multiple_ = 1;
  std::optional<std::size_t> fixed_;
  list_option<std::uint32_t, 16> sizes_;
  bool stated_ = false;
  const char* problem_ = nullptr;
};

/// What the outputs that share a width say of it, taken together.
struct agreed_width {
  const width_rule* rule = nullptr;
  std::optional<unjag::side> side;

  /// What is wrong, or null.
  UNJAG_INLINE constexpr const char* add(const width_rule& other_rule, std::optional<unjag::side> other_side) {
    if (other_rule.problem() != nullptr) return other_rule.problem();
    if (other_rule.stated()) {
      if (rule != nullptr && *rule != other_rule) return "outputs that share a width state different ones";
      rule = &other_rule;
    }
    if (other_side) {
      if (side && side != other_side) return "outputs that share a width state different sides";
      side = other_side;
    }
    return nullptr;
  }

  UNJAG_INLINE constexpr std::size_t operator()(std::size_t longest) const {
    return rule != nullptr ? (*rule)(longest) : longest;
  }
};

}  // namespace detail

/// A width in the type, which `static_batch` needs: `padded(col::ids, width<16>)`.
template <std::size_t Width>
inline constexpr detail::static_width<Width> width{};

/// One width for two fields that aren't aligned: `padded(col::rejected, width_of(col::chosen))`.
template <detail::any_field F>
constexpr detail::shared_width<F> width_of(F /*field*/) {
  return {};
}

}  // namespace unjag
