// The models are in make_onnx.py.
#include <unjag/interop/model.hpp>
#include <unjag/interop/onnxruntime.hpp>

#include "../../docs/examples/recurrent_policy.hpp"
#include "support/check.hpp"

namespace {

constexpr uj::collator collate{uj::padded<std::int64_t>(col::ids), uj::mask<bool>(col::mask, col::ids),
                               uj::positions(col::positions, col::ids)};

struct model {
  Ort::Env environment{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session session;
  uj::onnx_inputs inputs{session};

  explicit model(const std::string& name) : session(environment, (name + ".onnx").c_str(), Ort::SessionOptions()) {}

  template <class T = std::int64_t>
  list run() {
    const char* const name = "out";
    const auto out = session.Run({}, inputs.names(), inputs.values(), inputs.size(), &name, 1);
    return list_of(std::span(out[0].GetTensorData<T>(), out[0].GetTensorTypeAndShapeInfo().GetElementCount()));
  }
};

}  // namespace

TEST_CASE("inputs are matched by name, over the batch's memory") {
  model masked("masked");
  auto batch = collate(rows_of_lengths({1, 3}));
  masked.inputs.bind(batch);
  REQUIRE(masked.inputs.size() == 2);
  CHECK(masked.inputs.values()[1].GetTensorRawData() == batch[col::ids].data());
  CHECK(masked.run() == list{0, -1, -1, 100, 101, 102});

  collate.into(batch, rows_of_lengths({0, 0}));
  masked.inputs.bind(batch);
  CHECK(masked.run().empty());
}

TEST_CASE("other tensors join or replace the batch's, and an input with a default is optional") {
  model masked("masked");
  const auto batch = collate(rows_of_lengths({1, 2}));
  const std::int64_t values[] = {7, 8, 9, 10};
  const uj::descriptor fill("fill", uj::tensor_view<const std::int64_t, 1>(values, {1}));
  masked.inputs.bind(batch, fill);
  CHECK(masked.run() == list{0, 7, 100, 101});
  masked.inputs.bind(batch, uj::descriptor("input_ids", uj::tensor_view<const std::int64_t, 2>(values, {2, 2})));
  CHECK(masked.run() == list{7, -1, 9, 10});

  CHECK(message_of(masked.inputs.try_bind(std::array{fill})) ==
        "field 'attention_mask': the model takes this input, but the batch has no such tensor");
  CHECK(masked.run() == list{7, -1, 9, 10});

  model optional("optional");
  optional.inputs.bind(batch);
  CHECK(optional.run<bool>() == list{1});
  optional.inputs.bind(std::array{fill});
  CHECK(optional.run<bool>() == list{0});
}

TEST_CASE("a model that disagrees is an error") {
  const auto batch = collate(rows_of_lengths({1, 3}));
  const auto fault = [&](const char* name) { return message_of(model(name).inputs.try_bind(batch)); };
  CHECK(fault("int32") == "field 'input_ids': the elements are int64, not int32");
  CHECK(fault("flat") == "field 'input_ids': the tensor has 2 axes, but the model takes 1");
  CHECK(fault("wide") == "field 'input_ids': an axis has 3 elements, but the model takes 8");
  CHECK(fault("text") == "field 'input_ids': the model takes a type that no batch holds");
  CHECK_THROWS_AS(model("half").inputs.bind(batch), uj::exception);
}

TEST_CASE("the runtime's 16-bit float, in a model of any rank") {
  model half("half");
  const Ort::Float16_t weights[] = {Ort::Float16_t(3.F), Ort::Float16_t(-5.F)};
  half.inputs.bind(std::array{uj::descriptor("weight", uj::tensor_view<const Ort::Float16_t, 2>(weights, {1, 2}))});
  CHECK(half.run<float>() == list{3, -5});
}

TEST_CASE("one collator serves models of other types, names and sizes") {
  const auto answer = [](const char* name, const std::vector<int>& lengths) {
    model any(name);
    const auto bound =
        uj::for_model(collate, any.inputs.signature(), {{"tokens", col::ids}, {"places", col::positions}});
    const auto batch = bound(rows_of_lengths(lengths));
    any.inputs.bind(batch.inputs());
    return any.run<std::int32_t>();
  };
  CHECK(answer("int32", {1, 2}) == list{0, 0, 100, 101});
  CHECK(answer("mixed", {1, 2}) == list{1, 0, 101, 102});
  CHECK(answer("renamed", {3}) == list{0, 2, 4, 0, 0, 0, 0, 0});
  const model flat("flat");
  CHECK(message_of(uj::try_for_model(collate, flat.inputs.signature())) ==
        "field 'input_ids': the tensor has 2 axes, but the model takes 1");
}

TEST_CASE("a recurrent model gives each agent the state that it would have alone") {
  using policy::agent;
  model network("policy");
  // For one agent, [layers, B, H] is its own [layers, H], so this takes no strides.
  const auto run = [&](std::size_t rows, const float* seen, const float* mask, const float* legal, const float* state,
                       std::int64_t* action, float* next_state) {
    const auto input = [](const char* name, const float* first, auto... extents) {
      return uj::descriptor(name, uj::tensor_view(first, std::array{static_cast<std::size_t>(extents)...}));
    };
    network.inputs.bind(std::array{input("seen", seen, rows, 3, 3), input("seen_mask", mask, rows, 3),
                                   input("legal", legal, rows, 5), input("state", state, 2, rows, 8)});
    const std::array names{"action", "next_state"};
    const auto out = network.session.Run({}, network.inputs.names(), network.inputs.values(), network.inputs.size(),
                                         names.data(), 2);
    std::copy_n(out[0].GetTensorData<std::int64_t>(), rows, action);
    std::copy_n(out[1].GetTensorData<float>(), 2 * rows * 8, next_state);
  };
  const auto think_alone = [&](const agent& one, std::array<float, 16>& state) {
    std::array<float, 9> seen{};
    std::array<float, 3> mask{1};
    std::array<float, 5> legal{};
    for (std::size_t i = 0; i < one.seen.size(); ++i) {
      std::ranges::copy(std::array{one.seen[i].x, one.seen[i].y, one.seen[i].z}, seen.data() + 3 * i);
      mask[i] = 1;
    }
    for (std::size_t i = 0; i < legal.size(); ++i) legal[i] = one.legal[i] ? 1.F : 0.F;
    std::int64_t action = 0;
    run(1, seen.data(), mask.data(), legal.data(), state.data(), &action, state.data());
    return action;
  };

  const std::array<policy::vec3, 3> others{{{1, -2, 3}, {0, 5, -1}, {2, 2, 2}}};
  std::array<agent, 3> all{{{{}, 0b00110}, {std::span(others).first(1), 0b11111}, {others, 0b11000}}};
  std::array<std::array<float, 16>, 3> alone{};
  for (const auto& awake : std::vector<std::vector<std::uint16_t>>{{0, 1, 2}, {2, 0}, {1}, {1, 2, 0}}) {
    REQUIRE(policy::think(all, awake, [&](const policy::inputs& in, policy::outputs& out) {
              run(policy::rows, in.seen.data(), in.seen_mask.data(), in.legal.data(), in.state.data(),
                  out.action.data(), out.state.data());
            }).ok());
    for (const std::size_t one : awake) {
      CHECK(all[one].action == think_alone(all[one], alone[one]));
      for (std::size_t i = 0; i < 16; ++i) CHECK(all[one].memory[i / 8][i % 8] == doctest::Approx(alone[one][i]));
    }
  }
  CHECK(alone[1] != alone[2]);
}
