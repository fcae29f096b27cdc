#include "operations.hpp"

namespace {

struct joined_pairs {
  static constexpr const char* name = "pairs";
  static void read(trial& run, auto next) {
    const sample questions(run);
    const sample answers(run);
    std::vector<plain::values> second_parts;
    for (std::size_t row = 0; row < questions.lines.size(); ++row) {
      second_parts.push_back(answers.lines[row % answers.lines.size()].ids);
      run.model.push_back(plain::paired(questions.model[row], answers.model[row % answers.lines.size()]));
    }
    const auto both =
        questions.table().map([&](const auto& row) { return uj::record{col::answer = second_parts[row.index()]}; });
    next(run, uj::join(both, col::ids, uj::pattern{plain::cls, col::ids, col::answer, plain::sep}).drop(col::answer));
  }
};

}  // namespace

steps from_joined_rows() { return op::views::after<joined_pairs>(); }
