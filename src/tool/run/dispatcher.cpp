#include "tool/run/dispatcher.hpp"

#include <pthread.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "memory/region.hpp"
#include "tool/run/threads.hpp"

namespace braid::shim {
namespace {

constinit std::atomic<Dispatcher*> current = nullptr;

bool concerns_staging(Kind kind) {
  return may_be_staged(kind) || kind == Kind::begin_capture || kind == Kind::end_capture || kind == Kind::bars_all;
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

Dispatcher::Dispatcher(const Driver& driver) : driver_(driver), staging_(driver, settings_) {
  if (driver.lacks != nullptr)
    go_direct(std::string{"this driver has no "} + driver.lacks + "; CUDA 12.4 brought the last that braid needs");
  if (!settings_.has(Mechanism::queue)) go_direct("the queue is turned off");
  if (!driver.is_redirected()) {
    step_aside(
        "the driver was loaded ahead of braid's library or cannot be redirected, so braid may miss calls. "
        "Take it out of LD_PRELOAD, or open it as libcuda.so.1");
  }
  if (settings_.launches_block) go_direct("CUDA_LAUNCH_BLOCKING is set");
  if (settings_.cpus == 1) go_direct("the process has only one CPU to itself");
}

void Dispatcher::at_exit() {
  Dispatcher* self = current;
  if (self == nullptr || self->has_exited_.exchange(true)) return;
  // A signal's handler may exit from within a call that holds the lock.
  const bool is_locked = !Inside::now() && detail::poll_until(Clock::now() + std::chrono::seconds{1},
                                                              [&] { return self->mutex_.try_lock(); });
  const Queue* queue = self->handover_.queue();
  if (queue != nullptr && !Inside::now()) queue->drain();
  if (!is_locked) return;
  const Lock lock{self->mutex_, std::adopt_lock};
  self->tally_.work += self->passed_;
  self->close_bypass();
  self->tally_.answered += self->answers_.given();
  if (queue != nullptr) {
    self->tally_.in_graphs = queue->kernels_in_graphs();
    if (const cu::Result error = queue->failure())
      self->go_direct("queued work met CUDA error " + std::to_string(error));
  }
  if (!self->settings_.is_quiet) std::fputs(self->tally_.summary().c_str(), stderr);
}

void Dispatcher::go_direct(const std::string& why) {
  if (!is_direct()) tally_.why_direct = why;
  never_queues_ = handover_.queue() == nullptr;
}

void Dispatcher::step_aside(const std::string& why) {
  Lock lock{mutex_};
  may_stage_ = false;
  go_direct(why);
  wait(lock, {all_streams});
}

Dispatcher::Outcome Dispatcher::dispatch(const Entry& entry, const Arguments& arguments) {
  if (never_queues_.load(std::memory_order_relaxed) && (driver_.lacks != nullptr || !concerns_staging(entry.kind))) {
    if (is_queueable(entry.kind)) ++passed_;
    return std::nullopt;
  }
  if (bypass_.takes(entry, arguments)) return std::nullopt;
  switch (entry.kind) {
    case Kind::launch:
    case Kind::launch_with_attributes:
    case Kind::memset:
    case Kind::copy:
    case Kind::copy_on_device:
    case Kind::host_function:
    case Kind::record:
    case Kind::stream_wait:
      return submit(entry, arguments);
    case Kind::upload:
    case Kind::download:
    case Kind::copy_2d:
    case Kind::stream_call:
    case Kind::stream_query:
      return settle(entry, arguments, entry.stream(arguments));
    case Kind::context_wait:
      return settle(entry, arguments, all_streams);
    case Kind::in_stream:
      return pass(entry, {entry.stream(arguments)});
    case Kind::uses_events:
      return use_events(entry, arguments);
    case Kind::creates:
      return pass(entry, {no_stream});
    case Kind::query:
    case Kind::device_query:
    case Kind::limit_query:
      return answer(entry, arguments);
    case Kind::capture_query:
      return answer_about_capture(entry, arguments);
    case Kind::set_function_attribute:
    case Kind::set_kernel_attribute:
      return set_attribute(entry, arguments);
    case Kind::event_create:
      return create_event(entry, arguments);
    case Kind::event_query:
    case Kind::event_synchronize:
      return observe_event(entry, arguments);
    case Kind::event_interval:
      pass(entry, {no_stream, arguments.at(1)});
      return pass(entry, {no_stream, arguments.at(2)});
    case Kind::event_destroy:
      return destroy_event(entry, arguments);
    case Kind::begin_capture:
    case Kind::end_capture:
      return on_capture(entry, arguments);
    case Kind::stream_destroy:
    case Kind::raises_limit:
    case Kind::changes_occupancy:
    case Kind::changes_memory:
    case Kind::changes_kernels:
    case Kind::ends_context:
    case Kind::bars_graphs:
      return on_change(entry, arguments);
    case Kind::bars_all:
      step_aside("the program calls " + entry.name + ", whose effects braid cannot follow");
      return handover_.failure();
    case Kind::independent:
    case Kind::finds_entry:
    case Kind::unknown:
      break;
  }
  return pass(entry, {all_streams});
}

// Work

Dispatcher::Outcome Dispatcher::submit(const Entry& entry, const Arguments& arguments) {
  const std::optional<Work> work = work_of(entry, arguments);
  const cu::Handle context = driver_.context();
  Lock lock{mutex_};
  if (handover_.is_full()) handover_.await_room(lock);
  const Kernel* kernel = nullptr;
  if (bypass_.is_open() && (entry.kind != Kind::copy || (work && precedents_.allow(*work, kernel)))) close_bypass();
  if (entry.kind == Kind::record && precedents_.has_timing(arguments.at(0))) handover_.note_timing_event();
  const bool is_open = may_queue(context);
  // No other thread can reach the caller's own default stream.
  const bool is_candidate = is_open && work && work->stream != cu::per_thread_stream;
  const bool has_precedent = is_candidate && precedents_.allow(*work, kernel);
  // Only a precedent shows that a copy is within the GPU. One to or from the host waits.
  if (entry.kind == Kind::copy && !has_precedent) {
    tally_.note_wait(entry);
    bypass_.end_run();
  } else {
    tally_.note_work(Source::of_this_thread(work ? work->stream : all_streams));
    if (is_open && !has_precedent && !is_premature()) tally_.note_no_precedent(entry);
  }

  if (has_precedent && pays() && !would_hide_fault(*work) && start_queue()) {
    if (const std::uint64_t position = handover_.offer(entry, arguments, *work, kernel)) {
      precedents_.note_queued(*work, position);
      ++tally_.queued;
      return cu::success;
    }
  }

  const std::uint64_t changes = changes_;
  // Learning a kernel takes as long as several launches.
  const bool stays_unknown = is_candidate && work->function != 0 && is_premature();
  const bool teaches = is_candidate && !stays_unknown && (!has_precedent || work->recorded != 0);
  const bool is_sample = (has_precedent || stays_unknown) && handover_.payoff().wants_sample();
  if (const Outcome failed = wait(lock, work ? work->reach() : Reach{all_streams})) return failed;
  const Clock::time_point start = is_sample ? Clock::now() : Clock::time_point{};
  const cu::Result result = call(entry, arguments);
  if (result != cu::success || !(teaches || is_sample)) return result;
  const Clock::time_point end = is_sample ? Clock::now() : start;
  lock.lock();
  if (is_sample) handover_.payoff().note_sample(end - start);
  if (teaches && changes == changes_) learn(*work, context);
  return result;
}

/// A fault and a timing event may have passed unseen.
void Dispatcher::close_bypass() {
  tally_.note_bypassed(bypass_.close());
  precedents_.streams.clear();
  ++changes_;
  if (has_timing_events_) handover_.note_timing_event();
}

bool Dispatcher::may_queue(cu::Handle context) {
  if (is_direct() || context == 0 || captures_.any() || !handover_.is_open() || has_exited_) return false;
  // Each GPU would need its own queue, or one that is full could keep another from the work that it waits for.
  if (precedents_.context != 0 && precedents_.context != context)
    go_direct("the process works in several contexts or on several GPUs");
  return !is_direct();
}

/// Whether the program has yet to show that it would repay what queueing the latest work costs once.
bool Dispatcher::is_premature() const {
  return settings_.has(Mechanism::timing) && (tally_.work <= unqueued_work_ || !tally_.is_in_long_run());
}

bool Dispatcher::pays() {
  if (!tally_.is_in_long_run() || tally_.work <= unqueued_work_) return false;
  if (!handover_.payoff().is_resting(Clock::now)) return true;
  ++tally_.work_in_rests;
  return false;
}

/// After a fault no host function runs, and a program that waits only for that one has no later call to learn it from.
bool Dispatcher::would_hide_fault(const Work& work) const {
  int status = 0;
  return work.calls_host && driver_.stream_is_capturing(work.stream, &status) != cu::success;
}

bool Dispatcher::start_queue() {
  if (handover_.queue() != nullptr) return true;
  if (!handover_.start(precedents_.context)) {
    go_direct("no thread could be started");
    return false;
  }
  // The driver and the runtime have registered their own handlers by now, so this one runs before them.
  std::atexit(at_exit);
  return true;
}

void Dispatcher::learn(const Work& work, cu::Handle context) {
  if (precedents_.context == 0) {
    unsigned flags = 0;
    precedents_.context_id = driver_.id_of(context);
    if (precedents_.context_id == 0 || driver_.context_flags(&flags) != cu::success) return;
    if ((flags & cu::context_with_synchronous_copies) != 0) return go_direct("the context asks for synchronous copies");
    precedents_.context = context;
    if (Queue* queue = handover_.queue()) queue->use_context(context);
  }
  if (precedents_.context == context) precedents_.learn(driver_, work);
}

// Calls that the driver gets at once

/// Waits for the queue, and gives up the lock.
Dispatcher::Outcome Dispatcher::wait(Lock& lock, const Reach& reach) {
  handover_.await_turn(lock, reach);
  if (tally_.short_runs_in_a_row >= policy::short_runs_before_bypass && tally_.in_run == 0 && !bypass_.is_open() &&
      settings_.has(Mechanism::bypass) && handover_.is_idle() && handover_.is_open())
    bypass_.open();
  lock.unlock();
  return handover_.failure();
}

/// For a call whose parameters are not known.
Dispatcher::Outcome Dispatcher::pass(const Entry& entry, const Reach& reach) {
  Lock lock{mutex_};
  tally_.note_wait(entry);
  return wait(lock, reach);
}

/// As `pass`, and makes the call.
Dispatcher::Outcome Dispatcher::settle(const Entry& entry, const Arguments& arguments, cu::Handle stream) {
  Lock lock{mutex_};
  if (entry.kind == Kind::stream_query && handover_.queue() != nullptr && handover_.queue()->holds(stream) &&
      !handover_.may_pass({stream}))
    return cu::not_ready;
  tally_.note_wait(entry);
  const Outcome failed = wait(lock, {stream});
  return failed ? failed : call(entry, arguments);
}

/// After what may be a fault, each stream must accept work again before any is queued for it.
cu::Result Dispatcher::call(const Entry& entry, const Arguments& arguments) {
  if (may_be_staged(entry.kind) && stage(entry, arguments)) return cu::success;
  const cu::Result result = entry.call(arguments);
  if (result != cu::success && result != cu::not_ready) {
    const Lock lock{mutex_};
    precedents_.streams.clear();
    ++changes_;
  }
  return result;
}

bool Dispatcher::stage(const Entry& entry, const Arguments& arguments) {
  const std::optional<LongCopy> copy = LongCopy::of(entry, arguments);
  if (!copy) return false;
  Lock lock{mutex_};
  if (!may_stage_ || captures_.any()) return false;
  lock.unlock();
  if (!staging_.copy(*copy)) return false;
  lock.lock();
  ++tally_.staged_copies;
  tally_.staged_bytes += size_bytes(copy->from);
  return true;
}

// Queries. Until there is a queue, there is no second thread for them to stall.

Dispatcher::Outcome Dispatcher::answer(const Entry& entry, const Arguments& arguments) {
  if (handover_.queue() == nullptr || !Answers::lasts(entry, arguments)) return std::nullopt;
  Lock lock{mutex_};
  return answers_queries() ? Outcome{answers_.ask(entry, arguments, lock)} : std::nullopt;
}

/// The other results are defined only during a capture.
Dispatcher::Outcome Dispatcher::answer_about_capture(const Entry& entry, const Arguments& arguments) {
  int* status = arguments.at<int*>(1);
  if (handover_.queue() == nullptr || status == nullptr) return std::nullopt;
  const Lock lock{mutex_};
  if (!answers_queries() || captures_.any() || bypass_.is_open() || driver_.context() != precedents_.context ||
      !precedents_.streams.contains(entry.stream(arguments)))
    return std::nullopt;
  *status = cu::not_capturing;
  ++tally_.answered;
  return cu::success;
}

Dispatcher::Outcome Dispatcher::set_attribute(const Entry& entry, const Arguments& arguments) {
  Lock lock{mutex_};
  if (is_direct()) return wait(lock, {all_streams});
  if (answers_queries() && answers_.repeats(entry, arguments)) return cu::success;
  if (const Kind change = answers_.effect_of(entry, arguments); change != Kind::independent) {
    tally_.note_wait(entry);
    forget(lock, change, change == Kind::raises_limit ? no_stream : all_streams,
           change == Kind::changes_kernels ? Limits::Subject{} : Answers::subject_of(entry, arguments));
  }
  return answers_.set(entry, arguments);
}

// Events. Only an event's own uses need have reached the driver, and one that is not known has none in the queue.

Dispatcher::Outcome Dispatcher::create_event(const Entry& entry, const Arguments& arguments) {
  const cu::Result result = entry.call(arguments);
  if (result != cu::success || (arguments.at<unsigned>(1) & cu::event_between_processes) != 0) return result;
  const unsigned long long context_id = driver_.id_of(driver_.context());
  const bool has_timing = (arguments.at<unsigned>(1) & cu::event_without_timing) == 0;
  const Lock lock{mutex_};
  if (has_timing) has_timing_events_ = true;
  if (!is_direct()) precedents_.events[*arguments.at<cu::Handle*>(0)] = {context_id, has_timing};
  return result;
}

Dispatcher::Outcome Dispatcher::observe_event(const Entry& entry, const Arguments& arguments) {
  Lock lock{mutex_};
  const auto event = precedents_.events.find(arguments.at(0));
  const std::uint64_t recorded_at = event != precedents_.events.end() ? event->second.recorded_at : 0;
  const Reach reach{no_stream, arguments.at(0)};
  if (entry.kind == Kind::event_synchronize) {
    tally_.note_wait(entry);
    handover_.await(lock, recorded_at, reach);
  } else if (!handover_.has_issued(recorded_at) && !handover_.may_pass(reach)) {
    return cu::not_ready;
  }
  lock.unlock();
  const Outcome failed = handover_.failure();
  return failed ? failed : call(entry, arguments);
}

Dispatcher::Outcome Dispatcher::use_events(const Entry& entry, const Arguments& arguments) {
  Lock lock{mutex_};
  tally_.note_wait(entry);
  if (has_timing_events_) handover_.note_timing_event();
  return wait(lock, {entry.stream_or_all(arguments), any_event, true});
}

Dispatcher::Outcome Dispatcher::destroy_event(const Entry& entry, const Arguments& arguments) {
  Lock lock{mutex_};
  if (const auto event = precedents_.events.extract(arguments.at(0));
      event && !handover_.has_issued(event.mapped().used_until)) {
    // The driver cannot give the handle out again before it gets this call.
    if (handover_.is_open() && handover_.offer(entry, arguments, {.stream = event.mapped().stream}, nullptr) != 0)
      return cu::success;
    tally_.note_wait(entry);
    handover_.await(lock, event.mapped().used_until, {no_stream, event.key(), true});
  }
  lock.unlock();
  return handover_.failure();
}

// Changes

Dispatcher::Outcome Dispatcher::on_capture(const Entry& entry, const Arguments& arguments) {
  Lock lock{mutex_};
  forget(lock, entry.kind, entry.stream(arguments));
  if (const Outcome failed = handover_.failure()) return failed;
  if (entry.kind == Kind::end_capture) return captures_.end(driver_, entry, arguments);
  ++precedents_.captures_begun;
  return captures_.begin(entry, arguments);
}

/// Handles are forgotten before the driver can give them out again.
Dispatcher::Outcome Dispatcher::on_change(const Entry& entry, const Arguments& arguments) {
  Lock lock{mutex_};
  tally_.note_wait(entry);
  forget(lock, entry.kind, entry.stream_or_all(arguments));
  return entry.kind == Kind::ends_context ? std::nullopt : handover_.failure();
}

/// It leaves nothing in the queue that rests on what is forgotten: with `all_streams`, nothing at all. A change of
/// limits concerns only `kernel`, if there is one.
void Dispatcher::forget(Lock& lock, Kind change, cu::Handle stream, const Limits::Subject& kernel) {
  handover_.make_way(lock, change, stream);
  ++changes_;
  if (change == Kind::ends_context) handover_.note_end_of_context(precedents_.context_id);
  if (undoes_limits(change)) limits_.note_change(kernel);
  if (undoes_kernels(change)) answers_.forget();
  precedents_.forget(change, stream);
}

}  // namespace braid::shim
