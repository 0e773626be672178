#pragma once

#include <array>
#include <braid/ticket.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "flow/executor.hpp"
#include "flow/perform.hpp"

namespace braid::detail {

/// Checks each step as it is written, decides where it runs, and adds it to the open batch.
class Recorder {
 public:
  explicit Recorder(Executor& executor) : executor_(&executor) {}

  /// Throws `UsageError` while steps are being collected.
  Executor::SubmissionPtr& open();
  [[nodiscard]] bool is_collecting() const noexcept { return collecting_ != nullptr; }
  [[nodiscard]] bool has_next_name() const noexcept { return next_name_.has_value(); }
  void name_next(const char* name) { next_name_ = name; }

  /// For the next step, which `launch` then records.
  KeyCheck key_check(const char* fallback, const std::source_location& where, std::size_t key_count);

  void launch(const Launch& launch, std::span<const Declared> accesses, const std::source_location& where);
  void call(const Call& call, std::span<const Declared> accesses, const std::source_location& where);
  void copy(const CopyRequest& request, const std::source_location& where);
  void fill(const Declared& to, const Arguments& pattern, const std::source_location& where);
  void after(const Ref<Snapshot>& snapshot, const std::source_location& where);
  void after(const Ticket& ticket, const std::source_location& where);

  void loop(const Region& stop, const CountHere& max_iterations, const Callback<>& body);
  /// The steps that `body` records, which do not go in the open batch.
  Ref<KeptBatch> collect(const Callback<>& body);

  // For callers that have checked both sides, and know their kinds of memory.
  void copy_in_stream(const Region& from, const Region& to, LaneKind lane, Stage stage, const Origin& origin);
  void copy_staged(const StagedCopy& copy, const Origin& origin);

 private:
  /// A span of the caller's that the device was found to address.
  struct Checked {
    const std::byte* data = nullptr;
    std::size_t bytes = 0;
    std::uint64_t waits = 0;
  };

  /// A launch as the caller gave it, and as the device prepared it.
  struct Prepared {
    Shape given;
    Work work;
    bool by_work = false;
    Kernel kernel;
    Shape shape;
  };

  Origin prepare(Launch& launch, const std::source_location& where);
  Batch& batch() noexcept { return collecting_ != nullptr ? *collecting_ : open_->batch; }
  const char* take_name(const char* fallback);
  void check_device_arguments(std::span<const Declared> accesses);

  Executor* executor_;
  Executor::SubmissionPtr open_ = std::make_unique<Submission>();
  Batch* collecting_ = nullptr;
  std::optional<std::string> next_name_;
  std::array<Checked, 64> checked_{};
  /// By kernel and size; made once a flow has launched enough to gain by it.
  std::vector<Prepared> prepared_;
  std::size_t launches_ = 0;
};

}  // namespace braid::detail
