#include "tool/run/work.hpp"

#include <algorithm>

namespace braid::shim {
namespace {

/// How much of an attribute's value counts. Nothing for one that is unknown, or that holds a handle or an address.
std::optional<std::size_t> words_of(cu::LaunchKey key) {
  switch (key) {
    case cu::LaunchKey::ignore:
      return 0;
    case cu::LaunchKey::cluster:
    case cu::LaunchKey::preferred_cluster:
      return 3;
    case cu::LaunchKey::cooperative:
    case cu::LaunchKey::cluster_policy:
    case cu::LaunchKey::dependent_launch:
    case cu::LaunchKey::priority:
    case cu::LaunchKey::memory_domain:
    case cu::LaunchKey::carveout:
    case cu::LaunchKey::nvlink_scheduling:
      return 1;
  }
  return std::nullopt;
}

bool read_attributes(const cu::LaunchConfig& config, Shape& shape) {
  if (config.attribute_count > shape.attributes.size()) return false;
  if (config.attribute_count != 0 && config.attributes == nullptr) return false;
  for (const cu::LaunchAttribute& given : std::span{config.attributes, config.attribute_count}) {
    const std::optional<std::size_t> words = words_of(given.key);
    if (!words) return false;
    Shape::Attribute& kept = shape.attributes.at(shape.attribute_count++);
    kept.key = given.key;
    std::copy_n(given.value.begin(), *words, kept.value.begin());
  }
  return true;
}

bool read_arguments(void** parameters, void** extra, Work& work) {
  work.parameters = parameters;
  if (extra == nullptr) return work.function != 0;
  for (; reinterpret_cast<Word>(*extra) != cu::extra_end; extra += 2) {
    const auto key = reinterpret_cast<Word>(*extra);
    if ((key != cu::extra_buffer && key != cu::extra_size) || extra[1] == nullptr) return false;
    if (key == cu::extra_buffer) work.packed = static_cast<const std::byte*>(extra[1]);
    if (key == cu::extra_size) work.shape.packed_bytes = *static_cast<const std::size_t*>(extra[1]);
  }
  return work.function != 0 && parameters == nullptr && work.packed != nullptr && work.shape.packed_bytes != 0;
}

bool read_work(const Entry& entry, const Arguments& arguments, Work& work) {
  const auto number = [&](std::size_t index) { return arguments.at<unsigned>(index); };
  switch (entry.kind) {
    case Kind::launch:
      work.function = arguments.at(0);
      work.shape = {{number(1), number(2), number(3)}, {number(4), number(5), number(6)}, number(7)};
      return read_arguments(arguments.at<void**>(9), arguments.at<void**>(10), work);
    case Kind::launch_with_attributes: {
      const auto* config = arguments.at<const cu::LaunchConfig*>(0);
      if (config == nullptr) return false;
      work.stream = entry.stream(config->stream);
      work.function = arguments.at(1);
      work.shape = {config->grid, config->block, config->shared_bytes};
      return read_attributes(*config, work.shape) &&
             read_arguments(arguments.at<void**>(2), arguments.at<void**>(3), work);
    }
    case Kind::memset: {
      const std::size_t element_bytes = entry.parameters.element_bytes;
      work.written.begin = arguments.at(0);
      return !__builtin_mul_overflow(arguments.at(2), element_bytes, &work.written.size) && work.written.size != 0 &&
             work.written.begin % element_bytes == 0;
    }
    case Kind::copy:
    case Kind::copy_on_device:
      work.written = {arguments.at(0), arguments.at(2)};
      work.read = {arguments.at(1), arguments.at(2)};
      return work.written.size != 0;
    case Kind::host_function:
      work.calls_host = true;
      return arguments.at(1) != 0;
    case Kind::record:
      work.recorded = arguments.at(0);
      return work.recorded != 0;
    case Kind::stream_wait:
      work.awaited = arguments.at(1);
      return work.awaited != 0;
    default:
      return false;
  }
}

}  // namespace

std::optional<Work> work_of(const Entry& entry, const Arguments& arguments) {
  std::optional<Work> work{{.stream = entry.stream(arguments)}};
  const bool has_flags = entry.parameters.flags != no_parameter && arguments.at<unsigned>(entry.parameters.flags) != 0;
  if (has_flags || !read_work(entry, arguments, *work)) work.reset();
  return work;
}

}  // namespace braid::shim
