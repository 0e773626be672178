#include "tool/run/answers.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/hash.hpp"
#include "tool/run/settings.hpp"

namespace braid::shim {

bool Answers::lasts(const Entry& query, const Arguments& arguments) {
  if (arguments.at(0) == 0) return false;
  const auto is_among = [&](const auto& keys) { return std::ranges::count(keys, arguments.at<int>(1)) != 0; };
  if (query.kind == Kind::device_query) return !is_among(cu::changing_device_attributes);
  return query.kind != Kind::limit_query || is_among(cu::fixed_limits);
}

Limits::Subject Answers::subject_of(const Entry& entry, const Arguments& arguments) {
  if (entry.kind == Kind::set_function_attribute) return {arguments.at(0)};
  const std::size_t index = entry.parameters.inputs.find('w');
  if (index == std::string_view::npos) return {};
  return {arguments.at(index + 1), entry.name.starts_with("cuKernel")};
}

cu::Result Answers::ask(const Entry& query, const Arguments& arguments, detail::Lock& lock) {
  void* value = arguments.at<void*>(0);
  if (const Answer* known = find(question(query, arguments))) {
    std::memcpy(value, &known->value, query.parameters.answer_bytes);
    ++given_;
    return cu::success;
  }
  const Limits::Stamp all_kernels = limits_.stamp({});
  lock.unlock();
  const cu::Result result = query.call(arguments);
  lock.lock();
  if (result != cu::success || !limits_.holds(all_kernels)) return result;
  Word answer = 0;
  std::memcpy(&answer, value, query.parameters.answer_bytes);
  learn(query, arguments, answer);
  return result;
}

bool Answers::repeats(const Entry& setter, const Arguments& arguments) {
  if (find(question(setter, arguments)) == nullptr) return false;
  ++given_;
  return true;
}

Kind Answers::effect_of(const Entry& setter, const Arguments& arguments) const {
  const bool is_kernel = setter.kind == Kind::set_kernel_attribute;
  const auto key = arguments.at<cu::FunctionKey>(is_kernel ? 0 : 1);
  int value = 0;
  const cu::Result read = is_kernel ? driver_.kernel_attribute(&value, key, arguments.at(2), arguments.at<int>(3))
                                    : driver_.function_attribute(&value, key, arguments.at(0));
  const int wanted = arguments.at<int>(is_kernel ? 1 : 2);
  if (read == cu::success && value == wanted) return Kind::independent;
  if (read != cu::success || key != cu::FunctionKey::max_dynamic_shared_bytes) return Kind::changes_kernels;
  return value < wanted ? Kind::raises_limit : Kind::changes_occupancy;
}

cu::Result Answers::set(const Entry& setter, const Arguments& arguments) {
  const cu::Result result = setter.call(arguments);
  if (result == cu::success) learn(setter, arguments, 0);
  return result;
}

void Answers::forget() {
  // Clearing would keep the buckets, and cost as much as the most that it ever held.
  answers_ = decltype(answers_){};
}

std::size_t Answers::Hash::operator()(const Question& words) const {
  return std::accumulate(words.begin(), words.end(), std::uint64_t{0}, detail::mix);
}

Answers::Question Answers::question(const Entry& entry, const Arguments& arguments) const {
  Question words = {reinterpret_cast<Word>(&entry), driver_.context()};
  std::size_t index = 1;
  for (const char width : entry.parameters.inputs) {
    words.at(index + 2) = width == 'i' ? arguments.at<unsigned>(index) : arguments.at(index);
    ++index;
  }
  // A setter's first parameter is an input too.
  if (entry.kind == Kind::set_function_attribute) words[2] = arguments.at(0);
  if (entry.kind == Kind::set_kernel_attribute) words[2] = arguments.at<unsigned>(0);
  return words;
}

const Answers::Answer* Answers::find(const Question& asked) const {
  const auto known = answers_.find(asked);
  if (known == answers_.end()) return nullptr;
  const Answer& answer = known->second;
  return !answer.limits || limits_.holds(*answer.limits) ? &answer : nullptr;
}

void Answers::learn(const Entry& entry, const Arguments& arguments, Word value) {
  if (answers_.size() == policy::max_remembered) forget();
  const Limits::Subject subject = subject_of(entry, arguments);
  answers_[question(entry, arguments)] = {value,
                                          subject.handle != 0 ? std::optional{limits_.stamp(subject)} : std::nullopt};
}

}  // namespace braid::shim
