// Global objects own memory and unfinished work at exit; the status must still be the program's.
#include <braid/braid.hpp>
#include <optional>
#include <vector>

namespace {

// Made before CUDA starts, and so destroyed after it has shut down.
std::vector<int> result(1000);
std::optional<braid::Buffer<int>> buffer;
std::optional<braid::PinnedBuffer<char>> pinned;
std::optional<braid::Stream> stream;
std::optional<braid::Event> event;
std::optional<braid::Flow> flow;

}  // namespace

int main() {
  const braid::Device device = braid::Device::best();
  buffer.emplace(device, result.size());
  pinned.emplace(device, std::size_t{20} << 20U);
  stream.emplace(device).record(event.emplace(device));
  flow.emplace(device).fill(*buffer, 1);
  flow->copy(*buffer, result);
  flow->wait();
  stream->memset(*buffer, 2);
  return 42;
}
