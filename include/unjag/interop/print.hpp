// Opt-in: batches, tensors and errors on a stream, with long axes shortened.
#pragma once

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include "../collate/collator.hpp"
#include "dtype.hpp"

namespace unjag {
namespace detail {

template <class T>
void print_type(std::ostream& out) {
  out << facts_of(dtype_of<T>).name;
  if (dtype_of<T> == dtype::opaque) out << 8 * sizeof(T);
}

inline void print_text(std::ostream& out, std::string_view text) {
  std::size_t shown = smaller<std::size_t>(text.size(), 40);
  while (shown < text.size() && (static_cast<unsigned char>(text[shown]) & 0xc0U) == 0x80U)
    ++shown;  // whole code points
  out << '"';
  for (const char letter : text.substr(0, shown)) out << (static_cast<unsigned char>(letter) < ' ' ? ' ' : letter);
  out << (shown < text.size() ? "...\"" : "\"");
}

template <class Value>
concept printed_as_list = requires(const Value& value) { value[0]; } && !std::same_as<Value, std::string_view>;

template <class Value>
void print_value(std::ostream& out, const Value& value, std::size_t indent) {
  if constexpr (printed_as_list<Value>) {
    constexpr bool of_lists = printed_as_list<std::remove_cvref_t<decltype(value[0])>>;
    constexpr std::size_t edge = of_lists ? 2 : 5;
    const std::size_t count = list_length(value);
    out << '[';
    for (std::size_t i = 0; i < count; ++i) {
      if (i != 0) out << (of_lists ? ",\n" + std::string(indent + 1, ' ') : ", ");
      if (i == edge && count > 2 * edge + 1) {
        out << "...";
        i = count - edge - 1;
      } else {
        print_value(out, value[i], indent + 1);
      }
    }
    out << ']';
  } else if constexpr (std::same_as<Value, std::string_view>) {
    print_text(out, value);
  } else if constexpr (requires { value.shape(); }) {
    print_value(out, value(), indent);
  } else if constexpr (half_float<Value>) {
    out << cast_to<float>(value);
  } else if constexpr (number<Value>) {
    out << +value;
  } else if constexpr (requires { static_cast<float>(value); }) {
    out << static_cast<float>(value);
  } else {
    out << '?';
  }
}

template <class View>
void print_output(std::ostream& out, const View& view) {
  if constexpr (requires { view.shape(); }) {
    print_type<typename View::value_type>(out);
    out << " [";
    const char* separator = "";
    for (const std::size_t extent : view.shape()) out << std::exchange(separator, ", ") << extent;
    out << ']';
  } else {
    out << "utf8 [" << view.size() << ']';
  }
  out << "\n  ";
  if constexpr (requires { view.data(); }) {
    if (view.data() == nullptr) return void(out << "[]");
  }
  print_value(out, view, 2);
}

template <class Batch>
std::ostream& print_batch(std::ostream& out, const Batch& whole) {
  whole.for_each([&]<class F>(F /*field*/, const auto& view) {
    print_output(out << F::name << ": ", view);
    out << '\n';
  });
  return out;
}

}  // namespace detail

template <class T, std::size_t Rank>
std::ostream& operator<<(std::ostream& out, const tensor_view<T, Rank>& view) {
  detail::print_output(out, view);
  return out;
}

template <class... Outputs>
std::ostream& operator<<(std::ostream& out, const batch_tensors<Outputs...>& whole) {
  return detail::print_batch(out, whole);
}

template <class Collator, std::size_t Rows>
std::ostream& operator<<(std::ostream& out, const static_batch<Collator, Rows>& whole) {
  return detail::print_batch(out, whole);
}

inline std::ostream& operator<<(std::ostream& out, const error& failure) { return out << failure.message().view(); }

}  // namespace unjag
