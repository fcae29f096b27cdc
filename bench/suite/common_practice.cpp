// How most C++ inference code pads: new containers for every batch.
#if __has_include(<xtensor/containers/xtensor.hpp>)
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#endif

#include "implementations.hpp"

namespace bench {
namespace {

template <class Container, class Step>
std::unique_ptr<runner> with_new(const sample& data, Step step) {
  struct tensors {
    Container ids, mask;
  };
  return stepping(data, tensors{}, step, [](const tensors& batch) { return outputs_of(batch.ids, batch.mask); });
}

std::unique_ptr<runner> vectors(const sample& data) {
  return with_new<std::vector<std::int64_t>>(data, [&rows = data.rows](auto& batch, picks picked) {
    const std::size_t width = longest(rows, picked);
    batch = {};
    for (const std::size_t index : picked) {
      std::vector<std::int64_t> ids(rows[index].begin(), rows[index].end());
      std::vector<std::int64_t> mask(ids.size(), 1);
      ids.resize(width);
      mask.resize(width);
      batch.ids.insert(batch.ids.end(), ids.begin(), ids.end());
      batch.mask.insert(batch.mask.end(), mask.begin(), mask.end());
    }
  });
}

std::unique_ptr<runner> xtensor(const sample& data) {
  using matrix = xt::xtensor<std::int64_t, 2>;
  return with_new<matrix>(data, [&rows = data.rows](auto& batch, picks picked) {
    const std::array shape{picked.size(), longest(rows, picked)};
    batch = {};
    batch.ids = xt::zeros<std::int64_t>(shape);
    batch.mask = xt::zeros<std::int64_t>(shape);
    for (std::size_t i = 0; i < picked.size(); ++i) {
      const auto row = rows[picked[i]];
      xt::noalias(xt::view(batch.ids, i, xt::range(0, row.size()))) =
          xt::adapt(row.data(), row.size(), xt::no_ownership(), std::array{row.size()});
      xt::view(batch.mask, i, xt::range(0, row.size())).fill(1);
    }
  });
}

const enrolment entries{"common", {{job::pad, "vectors", vectors}, {job::pad, "xtensor", xtensor}}};

}  // namespace
}  // namespace bench
