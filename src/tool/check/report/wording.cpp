#include "tool/check/report/wording.hpp"

#include <fmt/format.h>

#include "tool/check/site.hpp"
#include "tool/text/printable.hpp"
#include "tool/text/quantities.hpp"

namespace braid::races {
namespace {

template <auto Last, std::size_t Count>
Term term_among(const Term (&terms)[Count], decltype(Last) value) {
  static_assert(Count == static_cast<std::size_t>(Last) + 1);
  return value <= Last ? terms[static_cast<std::size_t>(value)] : Term{"unknown", "unknown"};
}

/// ` at solver.cu:41`, or nothing.
std::string at(const std::string& text, bool with_function = false) {
  const Site site{text};
  if (site.file.empty()) return {};
  const bool has_function = !site.function.empty() && site.function != "?";
  const std::string in_function = has_function ? " in " + printable(site.function) : "";
  if (site.line == 0) return fmt::format("{} in {}", in_function, printable(site.base_name()));
  return fmt::format(" at {}:{}{}", printable(site.base_name()), site.line, with_function ? in_function : "");
}

bool is_legacy(const Race::Side& side) { return side.stream.kind == order::StreamKind::legacy; }

std::string stream_of(const Race::Side& side) {
  if (is_legacy(side)) return "the legacy default stream";
  return fmt::format(fmt::runtime(side.stream.per_thread ? "per-thread default stream {}" : "stream {}"),
                     side.stream.stream);
}

std::string operation_of(const Race::Side& side) {
  const Source& source = side.source;
  const std::string name = source.work == Work::kernel ? ' ' + quote(source.name, detail::max_printed_name_bytes) : "";
  return fmt::format("the {}{}{}{}", side.in_graph ? "graph's " : "", term_for(source.work).words, name,
                     at(source.site));
}

std::string event_between(const Race::Side& first, const Race::Side& second) {
  std::string fix = fmt::format("an event in {} after {}, and make {} wait for it before {}", stream_of(first),
                                operation_of(first), stream_of(second), operation_of(second));
  if (Site{second.source.site}.file.ends_with(".py")) {
    fix +=
        ". In PyTorch that is wait_stream. If the two use different tensors, the first one's memory was reused: call "
        "record_stream on it";
  }
  return fix;
}

}  // namespace

const char* const how_to_suppress =
    "braid cannot tell whether a flag that a kernel sets or polls orders two operations. If one does, put the race's "
    "Suppress line in a file, and give that to --suppressions.";

const char* const never_checked =
    "races within one kernel or between processes, kernels' reads of constant memory, textures, surfaces and CUDA "
    "arrays, tensor-map copies that are not listed here, graphs launched from the device, the host's accesses to "
    "pageable memory, and child processes that outlive the program or drop its environment";

Term term_for(Work work) {
  static constexpr Term terms[] = {{"kernel", "kernel"},
                                   {"copy", "copy"},
                                   {"memset", "memset"},
                                   {"host-function", "host function"},
                                   {"allocation", "stream-ordered allocation"},
                                   {"free", "stream-ordered free"},
                                   {"other", "operation"},
                                   {"host", "host access"}};
  return term_among<Work::host>(terms, work);
}

Term term_for(Memory memory) {
  static constexpr Term terms[] = {{"device", "device memory"},      {"stream-ordered", "stream-ordered memory"},
                                   {"variable", "device variables"}, {"managed", "managed memory"},
                                   {"pinned", "pinned memory"},      {"pageable", "pageable memory"}};
  return term_among<Memory::pageable>(terms, memory);
}

Term term_for(Mode mode) {
  static constexpr Term terms[] = {{"write", "write"}, {"atomic", "atomic access"}, {"read", "read"}};
  return term_among<Mode::read>(terms, mode);
}

Term term_for(Gap gap) {
  static constexpr Term terms[] = {
      {"outside-window", "Work outside --range, --skip and --launches"},
      {"not-patched", "Kernels that could not be instrumented"},
      {"no-scratch", "Kernels for whose accesses no GPU memory was free"},
      {"scratch-full", "Some accesses of kernels that touch more than --scratch holds"},
      {"no-accesses", "Kernels in which no access to global memory was seen"},
      {"unfinished", "Kernels that were not seen to end"},
      {"tensor-maps",
       "Tensor-map copies. A map among a kernel's arguments counts as a read of its whole tensor; no other is seen"},
      {"copy-shape", "The bytes of copies with an irregular shape, and of 3D copies in graphs"},
      {"unknown-call", "Work from calls that braid does not know"},
      {"graph-edges", "Races within graphs whose edges or accesses could not be matched to their nodes"},
      {"graph-nodes", "Graph nodes that are conditional or disabled, or that the driver did not report"},
      {"host-accesses", "The host's accesses to pinned or managed memory, during some work"},
      {"host-function", "Races with the work before a host function, which may tell any thread that this is done"},
      {"hidden-order",
       "Races across waits and polls whose cause or outcome was not seen, which are taken to order all they could"},
      {"threads", "Order between host threads: one thread's wait counts for all"},
      {"too-wide", "Races with the oldest work, where over 1024 streams or graph nodes are unordered"},
      {"too-deep", "Races with old launches of a kernel that the host has not waited for in a long time"},
      {"too-many-races", "Races beyond the first 10,000 distinct ones"},
      {"cut-short", "The last moments of processes that crashed, skipped exit() or still run"},
      {"failed", "Processes in which the check failed"}};
  return term_among<Gap::failed>(terms, gap);
}

const char* id_of(Cause cause) {
  static constexpr std::array ids = {"no-wait",   "default-stream", "returned-early", "early-record",
                                     "no-record", "no-edge",        "no-host-wait"};
  static_assert(ids.size() == static_cast<std::size_t>(Cause::no_host_wait) + 1);
  return ids.at(static_cast<std::size_t>(cause));
}

const char* kind_of(const NewStream& stream) {
  if (stream.kind == order::StreamKind::legacy) return "legacy";
  if (stream.per_thread) return "per-thread";
  return stream.kind == order::StreamKind::blocking ? "blocking" : "non-blocking";
}

std::string verdict_of(const Checked& checked) {
  const Findings& findings = checked.findings;
  std::string verdict = "Found " + (findings.races.empty() ? "no race" : counted(findings.races.size(), "race"));
  if (const std::size_t count = findings.undeclared.size())
    verdict += fmt::format(", and {} undeclared access{}", count, count == 1 ? "" : "es");
  if (const auto cause = why_unchecked(findings)) {
    const bool found = !findings.races.empty() || !findings.undeclared.empty();
    verdict =
        (found ? verdict + ", but could not check all of the program: " : "Could not check the program: ") + *cause;
  }
  if (const auto flagged =
          std::ranges::count_if(findings.races, [](const Race& race) { return race.flag.has_value(); }))
    verdict += fmt::format(". A flag in memory may explain {}", counted(flagged, "race"));
  const auto has = [&](Gap gap) { return findings.unchecked.contains(gap); };
  if (std::ranges::any_of(std::array{Gap::not_patched, Gap::no_scratch, Gap::scratch_full, Gap::unfinished}, has))
    verdict += ". Some kernels' accesses were not seen";
  if (findings.suppressed > 0) verdict += fmt::format(". Suppressed {}", counted(findings.suppressed, "finding"));
  if (checked.ending.signal != 0)
    return verdict + fmt::format(". The program died of signal {}.", checked.ending.signal);
  if (checked.ending.status != 0)
    return verdict + fmt::format(". The program failed with status {}.", checked.ending.status);
  return verdict + '.';
}

std::string describe(const Race::Side& side) {
  const Source& source = side.source;
  const std::string site = source.site.empty() ? " at no line of yours" : at(source.site, true);
  const std::string name = quote(source.name, detail::max_printed_name_bytes);
  if (source.work == Work::host)
    return fmt::format("{} by the host{}{}", term_for(side.mode).words,
                       source.name.empty() ? "" : ", through " + name + ",", site);
  std::string stream = stream_of(side);
  if (!is_legacy(side) && !side.stream.per_thread) {
    stream += fmt::format(" ({}{}{})", kind_of(side.stream), side.stream_site.empty() ? "" : ", created",
                          at(side.stream_site));
  }
  return fmt::format("{} by {} {}{}{}, in {}", term_for(side.mode).words, term_for(source.work).words, name,
                     side.in_graph ? " of the graph launched" : "", site, stream);
}

std::string describe(const Extent& extent) {
  const std::uint64_t base = extent.allocation ? extent.allocation->call.address : 0;
  const auto place = [&](std::uint64_t address) {
    return base == 0 ? fmt::format("{:#x}", address) : std::to_string(address - base);
  };
  const std::string bytes = extent.bytes == 1
                                ? "byte " + place(extent.from)
                                : fmt::format("{} {} {} to {}", counted(extent.bytes, "byte"),
                                              extent.bytes == extent.to - extent.from ? "from" : "among those from",
                                              place(extent.from), place(extent.to - 1));
  if (!extent.allocation) return bytes + ", in no allocation that was seen, such as a __device__ variable";
  const Allocations::Allocation& allocation = *extent.allocation;
  return fmt::format("{} of {} of {} at {:#x}{}{}", bytes, bytes_in_words(allocation.call.bytes),
                     term_for(allocation.call.memory).words, base, allocation.site.empty() ? "" : ", allocated",
                     at(allocation.site, true));
}

std::string describe(const Undeclared& access) {
  return fmt::format("{}{} {}s memory that it does not declare{}",
                     quote(access.step.name, detail::max_printed_name_bytes), at(access.step.site),
                     term_for(access.mode).words, access.mode == Mode::write ? " as written" : "");
}

std::string describe_flag(const Extent& word) {
  return fmt::format(
      "A flag may order the two: {}. If one side sets it after a fence and the other waits for that, this is no race.",
      describe(word));
}

std::string why_unordered(const Race& race) {
  const Race::Side& first = race.first;
  const Race::Side& second = race.second;
  const char* kind = term_for(first.source.work).words;
  switch (race.cause) {
    case Cause::default_stream:
      return "A non-blocking stream and the legacy default stream do not wait for each other.";
    case Cause::returned_early:
      return fmt::format(
          "That {} can return before it is done, and a non-blocking stream does not wait for the legacy "
          "default stream.",
          kind);
    case Cause::early_record:
      return fmt::format("The wait{} is for an event that was recorded{}, before the first operation.",
                         at(race.wait_site), at(race.record_site));
    case Cause::no_record:
      return fmt::format("The wait{} is for an event that had not been recorded yet, and so orders nothing.",
                         at(race.wait_site));
    case Cause::no_edge:
      return "No path of edges joins the two nodes.";
    case Cause::no_host_wait:
      return fmt::format("The host has not waited for that {}, so it may still be running.", kind);
    case Cause::no_wait:
      break;
  }
  if (first.stream.context != second.stream.context)
    return "The streams are in different contexts, and no event or sync lies between the two operations.";
  return "The streams differ, and no event or sync lies between the two operations.";
}

std::string fix_for(const Race& race) {
  const Race::Side& first = race.first;
  const Race::Side& second = race.second;
  switch (race.cause) {
    case Cause::default_stream:
    case Cause::returned_early: {
      const Race::Side& stray = is_legacy(first) ? first : second;
      return fmt::format(
          "Put {} in {}{}. Or record {}.", operation_of(stray), stream_of(is_legacy(first) ? second : first),
          race.cause == Cause::returned_early ? ", with the call's Async form" : "", event_between(first, second));
    }
    case Cause::early_record:
      return fmt::format("Record that event after {}.", operation_of(first));
    case Cause::no_record:
      return fmt::format("Record that event in {} after {}, and before the wait.", stream_of(first),
                         operation_of(first));
    case Cause::no_edge:
      return "Add an edge between them. In a capture, record an event after the one and wait for it before the other.";
    case Cause::no_host_wait:
      return fmt::format("Before {}, synchronise with {}, or with an event recorded there after {}.",
                         operation_of(second), stream_of(first), operation_of(first));
    case Cause::no_wait:
      break;
  }
  return "Record " + event_between(first, second) + '.';
}

std::string fix_for(const Undeclared& access) {
  return access.mode == Mode::read ? "Declare those bytes with in() or reads()."
                                   : "Declare those bytes with out(), inout() or writes().";
}

}  // namespace braid::races
