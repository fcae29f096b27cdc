// libtorch's two ways to pad and FBGEMM's, on one thread in inference mode. All start from int64 tensors made
// beforehand, so they convert nothing; all allocate their outputs, having no other form.
#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_jagged_to_padded_dense_forward.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/lt.h>
#include <ATen/ops/pad_sequence.h>
#include <c10/core/InferenceMode.h>

#include "../suite/implementations.hpp"

namespace bench {
namespace {

struct tensors {
  at::Tensor ids, mask;
};

outputs shown(const tensors& batch) {
  const auto cells = [](const at::Tensor& of) { return bytes_of(of.const_data_ptr<std::int64_t>(), of.numel()); };
  return {cells(batch.ids), cells(batch.mask)};
}

template <class Range>
at::Tensor tensor_of(const Range& values) {
  at::Tensor made = at::empty({std::ssize(values)}, at::kLong);
  std::ranges::copy(values, made.mutable_data_ptr<std::int64_t>());
  return made;
}

std::vector<at::Tensor> row_tensors(const jagged& rows) {
  std::vector<at::Tensor> all;
  for (std::size_t row = 0; row < rows.size(); ++row) all.push_back(tensor_of(rows[row]));
  return all;
}

/// `lengths` is `[B, 1]`.
at::Tensor mask_for(const at::Tensor& lengths, std::int64_t width) {
  return at::lt(at::arange(width, at::kLong), lengths).to(at::kLong);
}

std::unique_ptr<runner> pad_sequence(const sample& data) {
  auto step = [rows = row_tensors(data.rows), chosen = std::vector<at::Tensor>()](tensors& batch,
                                                                                  picks picked) mutable {
    const c10::InferenceMode inference;
    batch = {};
    chosen.clear();
    const at::Tensor lengths = at::empty({std::ssize(picked), 1}, at::kLong);
    auto* length = lengths.mutable_data_ptr<std::int64_t>();
    for (const std::size_t row : picked) *length++ = chosen.emplace_back(rows[row]).numel();
    batch.ids = at::pad_sequence(chosen, /*batch_first=*/true);
    batch.mask = mask_for(lengths, batch.ids.size(1));
  };
  return stepping(data, tensors{}, std::move(step), shown);
}

/// These operators take a batch whose rows are already end to end, with a known width; that work is not timed. It goes
/// round one pass over the pool, so that its input takes no more cache than the others'.
template <class Pad>
std::unique_ptr<runner> from_jagged(const sample& data, Pad pad) {
  struct input {
    at::Tensor values, offsets, lengths;
    std::int64_t width;
  };
  const std::vector<at::Tensor> rows = row_tensors(data.rows);
  std::vector<input> inputs;
  while (inputs.size() < data.shape.pool / data.shape.rows) {
    std::vector<at::Tensor> chosen;
    std::vector<std::int64_t> offsets{0}, lengths;
    for (const std::size_t row : data.batch(inputs.size())) {
      lengths.push_back(chosen.emplace_back(rows[row]).numel());
      offsets.push_back(offsets.back() + lengths.back());
    }
    inputs.push_back({at::cat(chosen), tensor_of(offsets), tensor_of(lengths).unsqueeze(1), std::ranges::max(lengths)});
  }
  auto step = [&data, pad, ready = std::move(inputs)](tensors& batch, picks picked) {
    const c10::InferenceMode inference;
    const input& one = ready[data.number_of(picked) % ready.size()];
    batch = {};
    batch.ids = pad(one.values, one.offsets, one.width);
    batch.mask = mask_for(one.lengths, one.width);
  };
  return stepping(data, tensors{}, std::move(step), shown);
}

std::unique_ptr<runner> jagged_to_padded(const sample& data) {
  return from_jagged(data, [](const at::Tensor& values, const at::Tensor& offsets, std::int64_t width) {
    return at::_jagged_to_padded_dense_forward(values, {offsets}, {width});
  });
}

/// Called through the dispatcher, so that no Python is part of the time.
std::unique_ptr<runner> fbgemm(const sample& data) {
  using signature = at::Tensor(const at::Tensor&, const std::vector<at::Tensor>&, c10::SymIntArrayRef, double);
  const auto pad =
      c10::Dispatcher::singleton().findSchemaOrThrow("fbgemm::jagged_to_padded_dense", "").typed<signature>();
  return from_jagged(data, [pad](const at::Tensor& values, const at::Tensor& offsets, std::int64_t width) {
    return pad.call(values, {offsets}, {c10::SymInt(width)}, /*padding_value=*/0);
  });
}

}  // namespace

void add_libtorch(implementations& all) {
  at::set_num_threads(1);
  all.push_back({job::pad, "libtorch", pad_sequence});
  all.push_back({job::pad, "libtorch-jagged", jagged_to_padded});
  if (const char* path = std::getenv("BENCH_FBGEMM")) {
    if (dlopen(path, RTLD_NOW) == nullptr) throw std::runtime_error(dlerror());  // loading it registers the operators
    all.push_back({job::pad, "fbgemm", fbgemm});
  }
}

}  // namespace bench
