// A Python module whose Collator is a DataLoader's collate_fn: Arrow in, DLPack out. See loader.py.
#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <unjag/interop/arrow.hpp>
#include <unjag/interop/dlpack.hpp>
#include <unjag/unjag.hpp>
#include <vector>

namespace nb = nanobind;
namespace uj = unjag;

namespace {

constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
constexpr uj::field<"label", uj::scalar<std::int64_t>> label;

auto make_collator(std::int64_t pad_id) {
  return uj::collator{uj::padded<std::int64_t>(ids, {.value = pad_id}), uj::mask(uj::named<"attention_mask">, ids),
                      uj::stacked(uj::named<"labels">, label)};
}

uj::arrow_table<ids, label> from_python(nb::handle table) {
  const auto capsule = nb::cast<nb::capsule>(table.attr("__arrow_c_stream__")());
  return uj::from_arrow<ids, label>(*static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream")));
}

/// A consumer takes the tensor by renaming the capsule. Otherwise it is still ours to delete.
nb::object to_python(uj::dlpack_tensor tensor) {
  static constexpr const char* unused = "dltensor_versioned";
  PyObject* const capsule = PyCapsule_New(tensor.get(), unused, [](PyObject* self) {
    if (PyCapsule_IsValid(self, unused) == 0) return;
    auto* const managed = static_cast<DLManagedTensorVersioned*>(PyCapsule_GetPointer(self, unused));
    managed->deleter(managed);
  });
  if (capsule == nullptr) throw nb::python_error();
  (void)tensor.release();
  return nb::steal(capsule);
}

class Collator {
 public:
  Collator(nb::handle table, std::int64_t pad_id) : rows_(from_python(table)), collate_(make_collator(pad_id)) {}

  nb::dict operator()(const std::vector<std::size_t>& indices) const {
    nb::dict tensors;
    for (auto& tensor : uj::to_dlpack(collate_(rows_.take(std::span(indices))))) {
      const char* const name = tensor.name();
      tensors[name] = from_dlpack_(to_python(std::move(tensor)));
    }
    return tensors;
  }

  /// One rank's batches of similar lengths, as a batch_sampler.
  std::vector<std::vector<std::size_t>> plan(int batch_size, int epoch, int rank, int world, bool equal) const {
    const auto whole = uj::plan(rows_, collate_, uj::length_grouped{.rows = batch_size, .epoch = epoch});
    const auto own = whole.shard(rank, world, equal ? uj::sharding::equal : uj::sharding::disjoint);
    std::vector<std::vector<std::size_t>> batches;
    for (const auto group : own) batches.emplace_back(group.begin(), group.end());
    return batches;
  }

 private:
  uj::arrow_table<ids, label> rows_;
  decltype(make_collator(0)) collate_;
  nb::object from_dlpack_ = nb::module_::import_("torch").attr("from_dlpack");
};

}  // namespace

NB_MODULE(collate, module) {
  using namespace nb::literals;
  nb::class_<Collator>(module, "Collator")
      .def(nb::init<nb::handle, std::int64_t>(), "table"_a, "pad_id"_a)
      .def("__call__", &Collator::operator())
      .def("plan", &Collator::plan, "batch_size"_a, "epoch"_a = 0, "rank"_a = 0, "world"_a = 1, "equal"_a = true);
}
