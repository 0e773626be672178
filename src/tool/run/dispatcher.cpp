#include "tool/run/dispatcher.hpp"

#include <pthread.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "tool/run/events.hpp"
#include "tool/run/queries.hpp"
#include "tool/run/submit.hpp"
#include "tool/run/threads.hpp"

namespace braid::shim {
namespace {

constinit std::atomic<Dispatcher*> current = nullptr;

bool concerns_staging(Kind kind) {
  return may_be_staged(kind) || kind == Kind::begin_capture || kind == Kind::end_capture || kind == Kind::bars_all;
}

Outcome on_capture(Process& process, const Entry& entry, const Arguments& arguments) {
  Lock lock{process.mutex};
  process.forget(lock, entry.kind, entry.stream(arguments));
  if (const Outcome failed = process.handover.failure()) return failed;
  if (entry.kind == Kind::end_capture) return process.captures.end(process.driver, entry, arguments);
  ++process.precedents.captures_begun;
  return process.captures.begin(entry, arguments);
}

/// Handles are forgotten before the driver can give them out again.
Outcome on_change(Process& process, const Entry& entry, const Arguments& arguments) {
  Lock lock{process.mutex};
  process.tally.note_wait(entry);
  process.forget(lock, entry.kind, entry.stream_or_all(arguments));
  return entry.kind == Kind::ends_context ? std::nullopt : process.handover.failure();
}

}  // namespace

Dispatcher& Dispatcher::of(const Driver& driver) {
  Dispatcher* known = current;
  if (known != nullptr) return *known;
  auto* made = new Dispatcher{driver};
  if (!current.compare_exchange_strong(known, made)) {
    delete made;
    return *known;
  }
  // A child has neither the threads nor, if the parent had begun to use it, the GPU.
  pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
  std::atexit(at_exit);
  return *made;
}

Dispatcher::Dispatcher(const Driver& driver) : process_(driver, at_exit) {
  if (driver.is_redirected()) return;
  step_aside(
      "the driver was loaded ahead of braid's library or cannot be redirected, so braid may miss calls. "
      "Take it out of LD_PRELOAD, or open it as libcuda.so.1");
}

void Dispatcher::at_exit() {
  Dispatcher* self = current;
  if (self == nullptr) return;
  Process& process = self->process_;
  if (process.has_exited.exchange(true)) return;
  // A signal's handler may exit from within a call that holds the lock.
  const bool is_locked = !Inside::now() && detail::poll_until(Payoff::Clock::now() + std::chrono::seconds{1},
                                                              [&] { return process.mutex.try_lock(); });
  const Queue* queue = process.handover.queue();
  if (queue != nullptr && !Inside::now()) queue->drain();
  if (!is_locked) return;
  const Lock lock{process.mutex, std::adopt_lock};
  process.tally.work += self->passed_;
  process.close_bypass();
  process.tally.answered += process.answers.given();
  if (queue != nullptr) {
    process.tally.in_graphs = queue->kernels_in_graphs();
    if (const cu::Result error = queue->failure())
      process.go_direct("queued work met CUDA error " + std::to_string(error));
  }
  if (!process.settings.is_quiet) std::fputs(process.tally.summary().c_str(), stderr);
}

void Dispatcher::step_aside(const std::string& why) {
  Lock lock{process_.mutex};
  process_.may_stage = false;
  process_.go_direct(why);
  process_.wait(lock, {all_streams});
}

Outcome Dispatcher::dispatch(const Entry& entry, const Arguments& arguments) {
  if (process_.never_queues.load(std::memory_order_relaxed) &&
      (process_.driver.lacks != nullptr || !concerns_staging(entry.kind))) {
    if (is_queueable(entry.kind)) ++passed_;
    return std::nullopt;
  }
  if (process_.bypass.takes(entry, arguments)) return std::nullopt;
  switch (entry.kind) {
    case Kind::launch:
    case Kind::launch_with_attributes:
    case Kind::memset:
    case Kind::copy:
    case Kind::copy_on_device:
    case Kind::record:
    case Kind::stream_wait:
      return submit(process_, entry, arguments);
    case Kind::host_function:
      return process_.settings.has(Mechanism::host_functions) ? submit(process_, entry, arguments)
                                                              : process_.pass(entry, {entry.stream(arguments)});
    case Kind::upload:
    case Kind::download:
    case Kind::copy_2d:
    case Kind::stream_call:
    case Kind::stream_query:
      return process_.settle(entry, arguments, entry.stream(arguments));
    case Kind::context_wait:
      return process_.settle(entry, arguments, all_streams);
    case Kind::in_stream:
      return process_.pass(entry, {entry.stream(arguments)});
    case Kind::uses_events:
      return use_events(process_, entry, arguments);
    case Kind::creates:
      return process_.pass(entry, {no_stream});
    case Kind::query:
    case Kind::device_query:
    case Kind::limit_query:
      return answer(process_, entry, arguments);
    case Kind::capture_query:
      return answer_about_capture(process_, entry, arguments);
    case Kind::set_function_attribute:
    case Kind::set_kernel_attribute:
      return set_attribute(process_, entry, arguments);
    case Kind::event_create:
      return create_event(process_, entry, arguments);
    case Kind::event_query:
    case Kind::event_synchronize:
      return observe_event(process_, entry, arguments);
    case Kind::event_interval:
      process_.pass(entry, {no_stream, arguments.at(1)});
      return process_.pass(entry, {no_stream, arguments.at(2)});
    case Kind::event_destroy:
      return destroy_event(process_, entry, arguments);
    case Kind::begin_capture:
    case Kind::end_capture:
      return on_capture(process_, entry, arguments);
    case Kind::stream_destroy:
    case Kind::raises_limit:
    case Kind::changes_occupancy:
    case Kind::changes_memory:
    case Kind::changes_kernels:
    case Kind::ends_context:
    case Kind::bars_graphs:
      return on_change(process_, entry, arguments);
    case Kind::bars_all:
      step_aside("the program calls " + entry.name + ", whose effects braid cannot follow");
      return process_.handover.failure();
    case Kind::independent:
    case Kind::finds_entry:
    case Kind::unknown:
      break;
  }
  return process_.pass(entry, {all_streams});
}

}  // namespace braid::shim
