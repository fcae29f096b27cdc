// Matches a collator's outputs with a model's inputs, and converts those whose types differ.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "../collate/loop/stated_sizes.hpp"
#include "signature.hpp"

namespace unjag {

/// Another name by which a model may know an output. A model without that input ignores it.
struct alias {
  std::string_view input;
  std::string_view output;

  /// For an output that is named at run time.
  constexpr alias(std::string_view in_model, std::string_view in_collator) : input(in_model), output(in_collator) {}
  /// For an output's field.
  template <detail::any_field F>
  constexpr alias(std::string_view in_model, F /*in_collator*/) : alias(in_model, F::name) {}
};

namespace detail {

/// Calls `visit(std::type_identity<T>)` for the built-in type with this `dtype`. False if there is none.
template <class Visit>
constexpr bool with_built_in(dtype type, Visit visit) {
  return [&]<class... T>(std::type_identity<T>... each) {
    return ((dtype_of<T> == type && (visit(each), true)) || ...);
  }(std::type_identity<bool>{}, std::type_identity<std::int8_t>{}, std::type_identity<std::int16_t>{},
         std::type_identity<std::int32_t>{}, std::type_identity<std::int64_t>{}, std::type_identity<std::uint8_t>{},
         std::type_identity<std::uint16_t>{}, std::type_identity<std::uint32_t>{}, std::type_identity<std::uint64_t>{},
         std::type_identity<float>{}, std::type_identity<double>{});
}

/// Whether converting a `From` to this type can fail.
template <class From>
constexpr bool narrows([[maybe_unused]] dtype type) {
  bool lossy = false;
  if constexpr (kernel::built_in<From>)
    with_built_in(type, [&]<class To>(std::type_identity<To> /*type*/) { lossy = !widens_to<From, To>; });
  return lossy;
}

inline namespace UNJAG_DETAIL_BUILD {

/// Returns how many values fit, and converts them only if all do. With eleven types to convert to, it keeps to the
/// 128-bit kernels.
template <class To, class From>
std::size_t convert_all(To* out, const From* values, std::size_t count) {
  constexpr auto path = kernel::path::portable;
  if constexpr (!widens_to<From, To>) {
    if (!kernel::surely_fit<To, path>(values, count)) {
      const From* const misfit = std::find_if_not(values, values + count, fits<To, From>);
      if (misfit != values + count) return static_cast<std::size_t>(misfit - values);
    }
  }
  kernel::copy<path>(out, values, count);
  return count;
}

}  // namespace UNJAG_DETAIL_BUILD

/// As the engine's constraints, it skips what the model doesn't take, and imposes the model's sizes.
template <class Design>
struct model_constraints : stated_sizes<Design> {
  static constexpr bool wants_all = false;

  std::array<bool, Design::tensors::size> wanted{};

  [[nodiscard]] bool wants(std::size_t section) const { return wanted[section]; }
};

/// As the history of the batch that is written, it leaves room after a tensor for its conversions.
template <class... Outputs>
class model_binding : public no_history {
  using design = blueprint<Outputs...>;
  static constexpr std::size_t outputs = sizeof...(Outputs);

 public:
  model_constraints<design> constraints;

  template <class Collator, class = this_build>
  status bind(const Collator& collate, std::span<const model_input> signature, std::span<const alias> aliases) {
    UNJAG_TRY(collate.try_measure(no_rows(typename design::inputs{})));
    const prepared<Outputs...>& plan = collator_access::plan_of(collate);
    for (const alias& other : aliases) {
      if (section_named(other.output) == outputs)
        return bad_option("an alias names this output, which the collator lacks").at(other.output);
    }
    for (const model_input& input : signature) {
      const auto other = std::ranges::find(aliases, input.name, &alias::input);
      const std::size_t section = section_named(other != aliases.end() ? other->output : input.name);
      if (section == outputs && !input.required) continue;
      status outcome =
          fault(errc::missing_value, "the model takes this input, but the collator has no such output; give an alias");
      with_output(section, [&]<class O>(std::type_identity<O> /*output*/) {
        outcome = match(output_in<O>(plan.outputs), input, plan.sizes);
      });
      UNJAG_TRY(outcome.at(input.name));
      feeds_.push_back({input, section});
      constraints.wanted[section] = true;
    }
    return {};
  }

  /// Only the inputs whose type may not hold a value, and at no fixed size: the least to write to find such a value.
  [[nodiscard]] model_binding narrowing_part() const {
    model_binding part;
    for (const feed& one : feeds_) {
      with_output(one.section, [&]<class O>(std::type_identity<O> /*output*/) {
        if (!narrows<typename O::element_type>(one.input.type)) return;
        part.feeds_.push_back({{one.input.name, one.input.type}, one.section});
        part.constraints.wanted[one.section] = true;
      });
    }
    return part;
  }

  [[nodiscard]] bool empty() const { return feeds_.empty(); }

  /// For the extents that can't be imposed, such as the number of lists or of channels.
  [[nodiscard]] status validate_shapes(const batch_shape<Outputs...>& shape) const {
    status outcome;
    for (const feed& one : feeds_) {
      with_output(one.section, [&]<class O>(std::type_identity<O> /*output*/) {
        outcome = validate_shape(one.input, shape.shape(field_of<O>{}));
      });
      UNJAG_TRY(outcome.at(one.input.name));
    }
    return {};
  }

  /// Leaves what the model doesn't take out of the counts of bytes, tokens and cells.
  void count_only_inputs(batch_shape<Outputs...>& shape) const {
    batch_access::storage(shape) = spacing(shape).bytes();
    for (std::size_t section = 0; section < outputs; ++section) {
      if (!constraints.wanted[section]) batch_access::sizes(shape)[section] = 0;
    }
    const auto written = written_axes<Outputs...>(constraints);
    for (std::size_t axis = 0; axis != design::no_axis; ++axis) {
      extents& own = batch_access::layouts(shape)[axis];
      if (design::written[axis] && !written[axis]) own.tokens = own.width = 0;
    }
  }

  [[nodiscard]] batch_shape<Outputs...> spacing(const batch_shape<Outputs...>& shape) const {
    batch_shape<Outputs...> spaced = shape;
    auto& rooms = batch_access::sizes(spaced);
    for (std::size_t section = 0; section < outputs; ++section)
      rooms[section] = constraints.wanted[section] ? aligned_bytes(rooms[section]) : 0;
    for (const feed& one : feeds_) {
      if (one.input.type == types[one.section]) continue;
      const std::size_t count = batch_access::sizes(shape)[one.section] / facts_of(types[one.section]).bytes;
      const std::size_t bytes = smaller(saturating_multiply(count, facts_of(one.input.type).bytes), largest_size);
      rooms[one.section] = saturating_add(rooms[one.section], aligned_bytes(bytes));
    }
    std::size_t& total = batch_access::storage(spaced) = 0;
    for (const std::size_t room : rooms) total = saturating_add(total, aligned_bytes(smaller(room, largest_size)));
    return spaced;
  }

  /// Converts a written batch, and lists its tensors as the model takes them.
  template <class = this_build>
  status describe(batch<Outputs...>& written, std::vector<descriptor>& inputs) const {
    inputs.clear();
    std::array<std::size_t, outputs> used{};
    status outcome;
    for (const feed& one : feeds_) {
      with_output(one.section, [&]<class O>(std::type_identity<O> /*output*/) {
        outcome = describe<O>(one.input, written, used[one.section], inputs.emplace_back());
      });
      UNJAG_TRY((outcome ? validate_input(one.input, inputs.back()) : outcome).at(one.input.name));
    }
    return {};
  }

 private:
  struct feed {
    model_input input;
    std::size_t section;
  };

  static constexpr std::array<std::string_view, outputs> names{(tensor_output<Outputs> ? Outputs::field::name : "")...};
  static constexpr std::array<dtype, outputs> types{dtype_of<typename Outputs::element_type>...};

  static std::size_t section_named(std::string_view name) {
    return name.empty() ? outputs : static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  }

  template <class Visit>
  static void with_output(std::size_t section, Visit visit) {
    const auto offer = [&]<class O>(std::type_identity<O> output) {
      if constexpr (tensor_output<O>) {
        if (listing<typename design::tensors, field_of<O>>::index == section) visit(output);
      }
    };
    (offer(std::type_identity<Outputs>{}), ...);
  }

  template <class O, class Sizes>
  status match(const O& one, const model_input& input, const Sizes& sizes) {
    constexpr dtype own = dtype_of<typename O::element_type>;
    UNJAG_TRY(validate_known_type(input));
    if (input.type != own && !(kernel::built_in<typename O::element_type> && with_built_in(input.type, ignore_all{}))) {
      return type_fault(input.type, own);
    }
    UNJAG_TRY(validate_padding(one, input.type));
    UNJAG_TRY(validate_rank(input, one.shape(layout<design::template form_of<O>>{}).size()));
    for (std::size_t i = 0; input.shape && i < input.shape->size(); ++i) {
      const std::int64_t wanted = (*input.shape)[i];
      if (wanted < 0) continue;
      if (!fits<std::uint32_t>(wanted)) return size_overflow();
      const auto conflict = constraints.state(one, i, static_cast<std::size_t>(wanted), sizes);
      if (!conflict) continue;
      if (!conflict->stated_before)
        return validate_fixed_extent(clamp_to_int64(conflict->given), clamp_to_int64(conflict->other));
      return fault(errc::wrong_shape, "the model takes %a elements on an axis where another input takes %e",
                   conflict->other, conflict->given);
    }
    return {};
  }

  /// A request alone has no padding, so it wouldn't show this.
  template <class O>
  static status validate_padding([[maybe_unused]] const O& one, [[maybe_unused]] dtype type) {
    using T = typename O::element_type;
    bool fit = true;
    if constexpr (kernel::built_in<T> && written_per<O> == per::token && requires { option<T>(one.pad); }) {
      with_built_in(type, [&]<class To>(std::type_identity<To> /*type*/) { fit = fits<To>(*option<T>(one.pad)); });
    }
    return fit ? status() : fault(errc::narrowing, "the pad value doesn't fit the model's element type");
  }

  /// `used` counts the bytes of the section's earlier conversions.
  template <class O, class = this_build>
  static status describe(const model_input& input, batch<Outputs...>& written, std::size_t& used, descriptor& made) {
    using T = typename O::element_type;
    const auto own = written[field_of<O>{}];
    made = descriptor(input.name.c_str(), own);
    status outcome;
    if constexpr (kernel::built_in<T>) {
      if (input.type == dtype_of<T>) return outcome;
      with_built_in(input.type, [&]<class To>(std::type_identity<To> /*type*/) {
        auto* const out = reinterpret_cast<To*>(reinterpret_cast<std::byte*>(own.data()) +
                                                aligned_bytes(own.size() * sizeof(T)) + used);
        used += aligned_bytes(own.size() * sizeof(To));
        made = descriptor(input.name.c_str(), tensor_view(out, own.shape()));
        const std::size_t fitting = convert_all(out, own.data(), own.size());
        if (fitting != own.size())
          outcome = narrowing_fault<To>(own.data()[fitting]).at({}, row_at<O>(written, fitting));
      });
    }
    return outcome;
  }

  /// The source row of an element, if it has one.
  template <class O>
  static std::size_t row_at(const batch<Outputs...>& written, std::size_t index) {
    const std::size_t count = written[field_of<O>{}].size();
    if constexpr (follows_field<O>) {
      const auto tokens = written.sequence(along_of<O>{});
      const std::size_t cells = element_count(tokens.shape());
      if (cells != 0 && count % cells == 0 && !ignores<O, design::template form_of<O>, &extents::width> &&
          !requires { requires O::planar; }) {
        if (const auto origin = tokens.origin_of_cell(index / (count / cells))) return origin->source_row;
      }
    }
    const bool by_row = design::template form_of<O> != form::flat && written.size() != 0 && count % written.size() == 0;
    return by_row ? written.source_rows()[index / (count / written.size())] : error::no_row;
  }

  std::vector<feed> feeds_;
};

}  // namespace detail
}  // namespace unjag
