#include "tool/run/queries.hpp"

namespace braid::shim {
namespace {

bool answers_queries(const Process& process) {
  return !process.is_direct() && process.settings.has(Mechanism::queries);
}

}  // namespace

Outcome answer(Process& process, const Entry& entry, const Arguments& arguments) {
  if (process.handover.queue() == nullptr || !Answers::lasts(entry, arguments)) return std::nullopt;
  Lock lock{process.mutex};
  return answers_queries(process) ? Outcome{process.answers.ask(entry, arguments, lock)} : std::nullopt;
}

/// The other results are defined only during a capture.
Outcome answer_about_capture(Process& process, const Entry& entry, const Arguments& arguments) {
  int* status = arguments.at<int*>(1);
  if (process.handover.queue() == nullptr || status == nullptr) return std::nullopt;
  const Lock lock{process.mutex};
  if (!answers_queries(process) || process.captures.any() || process.bypass.is_open() ||
      process.driver.context() != process.precedents.context ||
      !process.precedents.streams.contains(entry.stream(arguments)))
    return std::nullopt;
  *status = cu::not_capturing;
  ++process.tally.answered;
  return cu::success;
}

Outcome set_attribute(Process& process, const Entry& entry, const Arguments& arguments) {
  Lock lock{process.mutex};
  if (process.is_direct()) return process.wait(lock, {all_streams});
  if (answers_queries(process) && process.answers.repeats(entry, arguments)) return cu::success;
  if (const Kind change = process.answers.effect_of(entry, arguments); change != Kind::independent) {
    process.tally.note_wait(entry);
    process.forget(lock, change, change == Kind::raises_limit ? no_stream : all_streams,
                   change == Kind::changes_kernels ? Limits::Subject{} : Answers::subject_of(entry, arguments));
  }
  return process.answers.set(entry, arguments);
}

}  // namespace braid::shim
