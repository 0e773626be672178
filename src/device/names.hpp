// Names of kernels, steps and files as they appear in messages.
#pragma once

#include <source_location>
#include <string>
#include <string_view>

namespace braid::detail {

/// `void ns::blur<float>(float*)` gives `blur`; a lambda's type gives nothing.
std::string short_name(std::string_view declaration);

/// In double quotes, with quotes, backslashes and control characters escaped.
std::string quote(std::string_view text);

/// For a quoted label, in which Graphviz reads backslash escapes and HTML entities.
std::string dot_escaped(std::string_view text);

/// `main.cu:41`
std::string file_and_line(const std::source_location& where);

/// `step "blur" (main.cu:41)`
std::string describe_step(std::string_view name, const std::source_location& where);

}  // namespace braid::detail
