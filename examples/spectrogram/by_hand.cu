// The spectrogram with CUDA's streams and events: a ring of slots, and a thread that delivers them.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <exception>
#include <memory>
#include <thread>

#include "by_hand.hpp"
#include "comparison.hpp"
#include "fft_plan.hpp"

namespace example::spectrogram {
namespace {

template <class T>
using Owner = std::unique_ptr<T, std::function<void(T*)>>;

template <class T>
Owner<T> on_device(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {memory, cudaFree};
}

Owner<float> pinned(std::size_t count) {
  float* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(float)));
  return {memory, cudaFreeHost};
}

Owner<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, [](cudaStream_t done) {
            cudaStreamSynchronize(done);
            cudaStreamDestroy(done);
          }};
}

Owner<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return {event, cudaEventDestroy};
}

/// A chunk's copies and kernels share one stream, so that no event lies between them.
struct Slot {
  explicit Slot(std::size_t chunk_frames) : capacity(chunk_frames) {}

  std::size_t capacity;
  std::size_t level_count = 0;
  Owner<float> host_samples = pinned(overlap + (capacity * hop));
  Owner<float> host_levels = pinned(capacity * bins);
  Owner<float> samples = on_device<float>(overlap + (capacity * hop));
  Owner<float> frames = on_device<float>(capacity * window);
  Owner<Complex> spectra = on_device<Complex>(capacity * bins);
  Owner<float> levels = on_device<float>(capacity * bins);
  FftPlan plan{capacity};
  /// Last, so that its work has ended before the rest is freed.
  Owner<CUstream_st> stream = make_stream();
};

/// `averaged` marks the previous chunk's use of `carried`, and then this one's.
void issue(Slot& slot, std::size_t size, float* carried, cudaEvent_t averaged) {
  cudaStream_t stream = slot.stream.get();
  slot.level_count = frames_in(size) * bins;
  check(cudaMemcpyAsync(slot.samples.get(), slot.host_samples.get(), (overlap + size) * sizeof(float),
                        cudaMemcpyHostToDevice, stream));
  launch_each(stream, slot.capacity * window, Taper{overlap, overlap + size}, slot.samples.get(), slot.frames.get());
  slot.plan.run(stream, slot.frames.get(), slot.spectra.get());
  check(cudaStreamWaitEvent(stream, averaged));
  // Blocks of one warp spread these few threads over many SMs.
  each_kernel<<<(bins + 31) / 32, 32, 0, stream>>>(bins, Average{frames_in(size)}, slot.spectra.get(), carried,
                                                   slot.levels.get());
  check(cudaEventRecord(averaged, stream));
  launch_each(stream, slot.level_count, Decibels{}, slot.levels.get());
  check(cudaMemcpyAsync(slot.host_levels.get(), slot.levels.get(), slot.level_count * sizeof(float),
                        cudaMemcpyDeviceToHost, stream));
}

/// Spins, since waking a thread takes about as long as a small chunk; but an idle feed frees the core.
template <class Ready>
void await(const Ready& ready) {
  const auto idle = std::chrono::steady_clock::now() + std::chrono::milliseconds{2};
  while (!ready()) {
    if (std::chrono::steady_clock::now() > idle) std::this_thread::sleep_for(std::chrono::microseconds{50});
  }
}

std::size_t read_chunk(const Read& read, std::span<float> room) {
  std::size_t size = 0;
  while (size < room.size()) {
    const std::size_t count = read(room.subspan(size));
    if (count == 0) break;
    size += count;
  }
  return size;
}

}  // namespace

void by_hand(const Read& read, const Write& write, std::size_t chunk_size, std::size_t depth) {
  const Owner<float> carried = on_device<float>(bins);
  const Owner<CUevent_st> averaged = make_event();
  std::deque<Slot> slots;
  for (std::size_t i = 0; i < depth; ++i) slots.emplace_back(chunk_size / hop);
  check(cudaMemsetAsync(carried.get(), 0, bins * sizeof(float), slots[0].stream.get()));
  check(cudaEventRecord(averaged.get(), slots[0].stream.get()));

  alignas(64) std::atomic<std::size_t> issued = 0;
  alignas(64) std::atomic<std::size_t> delivered = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  std::jthread delivery{[&](const std::stop_token& no_more) {
    try {
      for (std::size_t chunk = 0;; delivered = ++chunk) {
        await([&] { return issued > chunk || no_more.stop_requested(); });
        if (issued == chunk) return;
        const Slot& slot = slots[chunk % depth];
        check(cudaStreamSynchronize(slot.stream.get()));
        write({slot.host_levels.get(), slot.level_count});
      }
    } catch (...) {
      failure = std::current_exception();
      failed = true;
    }
  }};

  float history[overlap] = {};
  for (std::size_t chunk = 0, size = chunk_size; size == chunk_size; issued = ++chunk) {
    await([&] { return chunk - delivered < depth || failed; });
    if (failed) break;
    Slot& slot = slots[chunk % depth];
    std::copy_n(history, overlap, slot.host_samples.get());
    size = read_chunk(read, {slot.host_samples.get() + overlap, chunk_size});
    if (size == 0) break;
    issue(slot, size, carried.get(), averaged.get());
    std::copy_n(slot.host_samples.get() + size, overlap, history);
  }
  delivery.request_stop();
  delivery.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace example::spectrogram
