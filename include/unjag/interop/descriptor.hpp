// Opt-in: tensors as plain values, for code that reads a batch and needn't compile the library. Keep its includes
// light.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "../core/result.hpp"
#include "../core/tensor_view.hpp"
#include "dtype.hpp"

namespace unjag {
namespace detail {

/// Two opaque types can't be told apart.
template <class T>
concept described = dtype_of<std::remove_const_t<T>> != dtype::opaque;

}  // namespace detail

/// Refers to a name and to dense row-major elements, and holds their shape.
class descriptor {
 public:
  static constexpr std::size_t max_rank = 8;

  constexpr descriptor() = default;

  template <class T, std::size_t Rank>
    requires(Rank <= max_rank)
  constexpr descriptor(const char* text, const tensor_view<T, Rank>& whole)
      : name_(text),
        data_(whole.data()),
        bytes_(whole.size() * sizeof(T)),
        rank_(Rank),
        type_(detail::checked_dtype<std::remove_const_t<T>>()) {
    std::size_t axis = 0;
    for (const std::size_t extent : whole.shape()) shape_[axis++] = static_cast<std::int64_t>(extent);
  }

  /// Null-terminated.
  [[nodiscard]] constexpr const char* name() const { return name_; }
  [[nodiscard]] constexpr dtype type() const { return type_; }
  [[nodiscard]] constexpr std::span<const std::int64_t> shape() const& { return {shape_.data(), rank_}; }
  void shape() const&& = delete;
  [[nodiscard]] constexpr const void* data() const { return data_; }
  [[nodiscard]] constexpr std::size_t bytes() const { return bytes_; }

  /// The elements, or an error if they have another type or number of axes. `T` needs a `dtype_of`.
  template <detail::described T, std::size_t Rank>
    requires(Rank <= max_rank)
  constexpr result<tensor_view<const T, Rank>> try_view() const {
    UNJAG_TRY(validate_as<std::remove_const_t<T>>(Rank));
    return viewed<T, Rank>();
  }

  /// The elements, which stay the batch's. Throws if they have another type or number of axes.
  template <detail::described T, std::size_t Rank, class = detail::this_build>
    requires(Rank <= max_rank)
  [[nodiscard]] constexpr tensor_view<const T, Rank> view() const {
    validate_as<std::remove_const_t<T>>(Rank).value();
    return viewed<T, Rank>();
  }

  /// This tensor in a copy of `block` at another address, which is never read and may be a device's. Null if it is
  /// empty.
  [[nodiscard]] descriptor rebased(std::span<const std::byte> block, const void* copy) const {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(data_) - reinterpret_cast<std::uintptr_t>(block.data());
    descriptor moved = *this;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(copy) + offset;
    moved.data_ = bytes_ == 0 ? nullptr : reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
    return moved;
  }

 private:
  template <class T>
  constexpr status validate_as(std::size_t rank) const {
    constexpr dtype wanted = detail::checked_dtype<T>();
    if (type_ != wanted) return detail::type_fault(*detail::reasons_for<wanted>, wanted, type_).at(name_);
    if (rank_ != rank) return detail::fault(errc::wrong_shape, "the tensor has %a axes, not %e", rank, rank_).at(name_);
    return {};
  }

  template <class T, std::size_t Rank>
  [[nodiscard]] constexpr tensor_view<const T, Rank> viewed() const {
    std::array<std::size_t, Rank> extents{};
    std::size_t axis = 0;
    for (std::size_t& extent : extents) extent = static_cast<std::size_t>(shape_[axis++]);
    return {static_cast<const T*>(data_), extents};
  }

  const char* name_ = "";
  const void* data_ = nullptr;
  std::size_t bytes_ = 0;
  std::array<std::int64_t, max_rank> shape_{};
  std::size_t rank_ = 0;
  dtype type_ = dtype::opaque;
};

namespace detail {

constexpr status find_tensor(std::span<const descriptor> tensors, std::string_view name, descriptor& found) {
  for (const descriptor& one : tensors) {
    if (name != one.name()) continue;
    found = one;
    return {};
  }
  return fault(errc::out_of_range, "none of the %a tensors has this name", 0, tensors.size()).at(name);
}

}  // namespace detail

// A template, so that only its callers pay for compiling a `result`.
/// The first tensor with this name. If there is none, the error refers to `name`.
template <std::same_as<descriptor> Found = descriptor>
constexpr result<Found> try_find_tensor(std::span<const descriptor> tensors, std::string_view name) {
  Found found;
  UNJAG_TRY(detail::find_tensor(tensors, name, found));
  return found;
}

/// The first tensor with this name. Throws if there is none.
template <class Build = detail::this_build>
constexpr descriptor find_tensor(std::span<const descriptor> tensors, std::string_view name) {
  descriptor found;
  detail::find_tensor(tensors, name, found).value<Build>();
  return found;
}

}  // namespace unjag
