#include "device/names.hpp"

#include <braid/detail/kernel.hpp>
#include <mutex>
#include <set>

namespace braid::detail {

std::string short_name(std::string_view declaration) {
  std::string outside;
  int depth = 0;
  for (const char c : declaration) {
    if (c == '<' || c == '(' || c == '{') {
      ++depth;
    } else if (c == '>' || c == ')' || c == '}') {
      --depth;
    } else if (depth == 0) {
      outside += c;
    }
  }
  std::string name = outside.substr(outside.find_last_of(": ") + 1);
  return name.starts_with("__nv_") ? std::string{} : name;
}

const char* name_in_signature(const char* signature, const char* fallback) {
  const std::string_view text{signature};
  const std::size_t begin = text.find("F = ") + 4;
  const std::string name = short_name(text.substr(begin, text.rfind(']') - begin));
  if (name.empty()) return fallback;

  struct Names {
    std::mutex mutex;
    std::set<std::string> all;
  };
  static Names& names = *new Names;
  const std::scoped_lock lock{names.mutex};
  return names.all.insert(name).first->c_str();
}

std::string quote(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      result += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    } else {
      if (c == '"' || c == '\\') result += '\\';
      result += c;
    }
  }
  return result + '"';
}

std::string dot_escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    if (c == '&') result += "amp;";
  }
  return result;
}

std::string file_and_line(const std::source_location& where) {
  const std::string_view path{where.file_name()};
  return std::string{path.substr(path.rfind('/') + 1)} + ":" + std::to_string(where.line());
}

std::string describe_step(std::string_view name, const std::source_location& where) {
  return "step " + quote(name) + " (" + file_and_line(where) + ")";
}

}  // namespace braid::detail
