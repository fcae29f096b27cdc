// The attention mask of the row being read, which says which of its ids are padding.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "byte_source.hpp"
#include "input.hpp"
#include "printable.hpp"
#include "settings.hpp"

namespace bench {

/// `chosen_input_ids` goes with `chosen_attention_mask`, and a field of any other name with `attention_mask`.
inline std::string mask_name_for(const std::string& field) {
  const std::string usual = "input_ids";
  return field.substr(0, field.ends_with(usual) ? field.size() - usual.size() : 0) + "attention_mask";
}

class row_mask {
 public:
  explicit row_mask(const read_settings& given) : name_(mask_name_for(given.field)), ignored_(given.ignore_mask) {}

  void reset() { given_ = spoilt_ = of_other_ids_ = false; }

  /// Is shown each key but that of the ids.
  bool claims(std::string_view key) {
    if (key == "input_ids" && name_ == "attention_mask") of_other_ids_ = true;
    return !ignored_ && key == name_;
  }

  void open() {
    given_ = true;
    kept_.clear();
  }
  /// A packed row's mask numbers its documents, so only 0 is padding.
  bool add(double value) {
    kept_.push_back(value != 0);
    return value >= 0 || spoil();
  }
  bool spoil() { return given_ = spoilt_ = true; }

  /// Takes the padding out of the ids after the last offset.
  void apply(unmasked_rows& rows, const byte_source& source) const {
    if (!given_ || of_other_ids_) return;
    const auto first = static_cast<std::size_t>(rows.offsets.back());
    const std::size_t length = rows.values.size() - first;
    const auto refuse = [&](const std::string& fault) {
      source.fail(concat("field '", printable(name_), "' ", fault, "; --ignore-mask reads the ids alone"));
    };
    if (spoilt_) refuse("is not a list of 0s and 1s");
    if (kept_.size() != length) refuse("has " + counted(kept_.size(), "item") + " for " + counted(length, "id"));
    std::size_t end = first;
    for (std::size_t i = 0; i < length; ++i) {
      if (kept_[i]) rows.values[end++] = rows.values[first + i];
    }
    ++rows.rows_with_mask;
    rows.padding_removed += rows.values.size() - end;
    rows.values.resize(end);
  }

 private:
  std::string name_;
  bool ignored_;
  std::vector<bool> kept_;
  bool given_ = false;
  bool spoilt_ = false;
  bool of_other_ids_ = false;  ///< the field is another, such as `labels`, beside `input_ids`
};

}  // namespace bench
