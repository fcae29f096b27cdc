// `record`: the values of one row, by field.
#pragma once

#include <array>
#include <string>
#include <type_traits>
#include <utility>

#include "schema.hpp"

namespace unjag {
namespace detail {

template <class V>
inline constexpr bool is_braces = false;
template <class Row>
inline constexpr bool is_braces<braces<Row>> = true;

/// Copies or moves a value so that the result can't dangle: a C array becomes a container, and a lazy tensor is
/// evaluated.
template <class V>
constexpr auto owned_copy(V&& value) {
  using plain = std::remove_cvref_t<V>;
  if constexpr (std::is_array_v<plain> && text_like<plain>) {
    return std::string(value);
  } else if constexpr (std::is_array_v<plain>) {
    return std::to_array(value);
  } else if constexpr (requires { tensor_traits<plain>::evaluate(value); }) {
    return tensor_traits<plain>::evaluate(std::forward<V>(value));
  } else {
    return std::forward<V>(value);
  }
}

template <class F, class V>
struct record_entry {
  static_assert(about<!is_braces<V>, typename F::key>,
                "unjag: braces make a column; for one row write std::vector{...} or std::array{...}");
  using value = decltype(owned_copy(std::declval<V>()));
  using type = entry<settled<F, value>, value>;
};

/// A record, or a row of a dataset.
template <class R>
concept record_like = requires { typename R::record_schema; };

}  // namespace detail

/// One row's values: `record{col::ids = encode(text), col::label = 1}`. It copies lvalues and moves rvalues.
template <class... Entries>
class record {
 public:
  using record_schema = detail::field_list<typename Entries::field...>;

  template <detail::any_binding... Bindings>
  constexpr explicit record(Bindings&&... bindings)
      : values_(Entries{detail::owned_copy(std::forward<decltype(bindings.value)>(bindings.value))}...) {}

  template <detail::any_field F>
  constexpr const auto& operator[](F /*field*/) const {
    if constexpr (detail::require_field<record_schema, F>()) return detail::value_at<typename F::key>(values_);
  }

 private:
  detail::by_field<Entries...> values_;
};

template <detail::any_binding... Bindings>
record(Bindings&&...)
    -> record<typename detail::record_entry<typename Bindings::field, decltype(Bindings::value)>::type...>;

}  // namespace unjag
